// Light or dark: the system's choice, until a person makes their own.

const KEY = "pecia-theme";
const root = document.documentElement;

export function restoreTheme() {
  root.dataset.theme = stored((storage) => storage.getItem(KEY)) ?? "";
}

export function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  stored((storage) => storage.setItem(KEY, root.dataset.theme));
}

function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // The browser is set to keep nothing for this site.
  }
}
