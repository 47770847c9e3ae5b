/** Where the keys are: the cursor of a grid or list, the row that stands in for it, or the control itself. */
function cursorIn(control: Element): Element {
  const id = control.getAttribute('aria-activedescendant') ?? '';
  return document.getElementById(id) ?? control.querySelector(':scope > .list-rows .list-row') ?? control;
}

/** Opens the menu at the cursor on Shift+F10. A browser would open it in the middle of the grid. */
export function openMenuAtCursor(event: KeyboardEvent): void {
  const { key, shiftKey, ctrlKey, altKey, metaKey, target } = event;
  if (key !== 'F10' || !shiftKey || ctrlKey || altKey || metaKey || !(target instanceof Element)) return;
  const cursor = cursorIn(target);
  if (cursor === target) return;
  event.preventDefault();
  event.stopPropagation();
  const { left, bottom } = cursor.getBoundingClientRect();
  const clientX = Math.max(left, target.getBoundingClientRect().left);
  cursor.dispatchEvent(
    new MouseEvent('contextmenu', { bubbles: true, cancelable: true, clientX, clientY: bottom }),
  );
}
