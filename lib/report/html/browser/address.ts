// The steps that Back undoes: a change of the filter, or the opening of a dialog.

/** Going back takes the browser a moment, and a step that was added meanwhile would be the one undone. */
let settled: Promise<unknown> = Promise.resolve();

/** Resolves to whether it worked: a sandboxed frame may not change its address, and the page works without. */
export function addStep(hash: string, replacesLast = false): Promise<boolean> {
  return settled
    .then(() => history[replacesLast ? 'replaceState' : 'pushState'](null, '', hash || undefined))
    .then(
      () => true,
      () => false,
    );
}

/** Shows it over the page, until Back, Escape or a click outside. */
export async function showDialog(dialog: HTMLDialogElement): Promise<void> {
  const closed = new Promise((resolve) => dialog.addEventListener('close', resolve)).then(() =>
    dialog.remove(),
  );
  dialog.addEventListener('mousedown', ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  if (!(await addStep(''))) return;
  const left = new Promise((resolve) => addEventListener('popstate', resolve, { once: true }));
  settled = left;
  if (await Promise.race([left, closed])) dialog.close();
  else history.back();
}
