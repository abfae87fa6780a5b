// Single keys that press the control marked with them, and / for the question field.

export function listenForShortcuts() {
  addEventListener("keydown", (event) => {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    const busy =
      target.closest("input:not([type=checkbox]), textarea, select, dialog") || document.querySelector(".editor");
    const scrolls = key.startsWith("Arrow") && target.scrollWidth > target.clientWidth;
    if (busy || scrolls || ctrlKey || metaKey || altKey || repeat) return;
    const control = document.querySelector(
      key === "/" ? "[role=search] input" : `[data-shortcut="${CSS.escape(key)}"]`,
    );
    if (!control) return;
    event.preventDefault();
    if (key === "/") control.focus();
    else control.click();
  });
}
