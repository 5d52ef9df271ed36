// Opens reports in the system's Chromium, offline.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { PATIENCE_SECONDS } from './cli.js';
import { requireTool } from './tools.js';

export function launchChromium() {
  return chromium.launch({
    executablePath: requireTool('chromium', 'Install the chromium package'),
    timeout: PATIENCE_SECONDS * 1000,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
    ],
  });
}

/** The report in a folder. `complaints` collects what a sound page never causes: errors, alerts and requests. */
export async function openPage(t, browser, folder, { hash = '', file = 'report.html', ...options } = {}) {
  const context = await browser.newContext({
    offline: true,
    viewport: { width: 1200, height: 900 },
    ...options,
  });
  t.teardown(() => context.close());
  context.setDefaultTimeout(PATIENCE_SECONDS * 1000);
  const page = await context.newPage();
  const url = pathToFileURL(join(folder, file)).href;
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(request.url()));
  page.on('dialog', (dialog) => {
    complaints.push(dialog.message());
    return dialog.dismiss();
  });
  await page.goto(url + hash);
  await page.locator('[aria-busy]').first().waitFor({ state: 'detached' });
  t.same(complaints, [], 'it loads without a complaint');
  const texts = (selector) => page.locator(selector).allTextContents();
  const text = async (selector) => (await texts(selector)).join('\n');
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  return { page, complaints, texts, text, press, listed: () => texts('#tests .test > summary .name') };
}
