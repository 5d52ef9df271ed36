// Escaping for XML, HTML and Markdown.
import { printableLine, escapeCodeUnit } from './printable.js';

const NOT_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Element content for XML or HTML. Characters that are illegal in XML become `\xNN` or `\uNNNN`. */
export function escapeXmlText(text: string): string {
  return text.replace(NOT_XML, escapeCodeUnit).replace(/[&<>"\r]/g, entity);
}

/** Parsers turn a raw tab or newline in an attribute into a space, so both become character references. */
export function escapeXmlAttribute(text: string): string {
  return escapeXmlText(text).replace(/[\t\n]/g, entity);
}

/** Literal text on one line of Markdown, also inside a table cell. */
export function escapeMarkdown(text: string): string {
  return printableLine(text).replace(/[&<>\\`*_[\]|~#!$@:]/g, entity);
}

/** A code block whose fence is longer than any in `text`. */
export function fenceMarkdown(text: string, language = 'text'): string {
  let longest = 2;
  for (const [backticks] of text.matchAll(/`+/g)) longest = Math.max(longest, backticks.length);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** Whether the URL is http(s) and safe in a link. URLs come from records, which are untrusted. */
export function isWebAddress(url: string): boolean {
  return /^https?:\/\/[!#-;=?-[\]-~]+$/.test(url);
}

function entity(character: string): string {
  return ENTITIES[character] ?? `&#${character.charCodeAt(0)};`;
}
