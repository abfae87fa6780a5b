// Work that leaving would lose.

let isDirty = () => false;

export function guard(check) {
  isDirty = check;
}

export function mayLeave() {
  if (isDirty() && !confirm("Your correction is not saved. Discard it?")) return false;
  isDirty = () => false;
  return true;
}

addEventListener("beforeunload", (event) => {
  if (isDirty()) event.preventDefault();
});
