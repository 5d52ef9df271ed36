// Browser history. Back undoes a change of the filter, or closes a dialog.

/** `history.back()` is asynchronous, and would undo an entry pushed in the meantime. So pushes wait for this. */
let pendingBack: Promise<unknown> = Promise.resolve();

/** Resolves to whether it worked. A sandboxed frame may not change its URL, and the page works without history. */
export function pushHistory(hash: string, replacesLast = false): Promise<boolean> {
  return pendingBack
    .then(() => history[replacesLast ? 'replaceState' : 'pushState'](null, '', hash || undefined))
    .then(
      () => true,
      () => false,
    );
}

/** Shows a modal dialog, until Back, Escape or a click outside it. */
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
  if (!(await pushHistory(''))) return;
  const wentBack = new Promise((resolve) => addEventListener('popstate', resolve, { once: true }));
  pendingBack = wentBack;
  if (await Promise.race([wentBack, closed])) dialog.close();
  else history.back();
}
