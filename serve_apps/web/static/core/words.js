// The page's names for things, and how it writes numbers.

export const LANES = { text: "Text layer", ocr: "OCR", standard: "Standard model", dense: "Dense model" };

export const STATES = {
  read: "Read",
  waiting: "Waiting",
  provisional: "Provisional",
  low: "Low confidence",
  failed: "Failed",
  corrected: "Checked",
  blank: "Blank",
};

export const BLOCK_TYPES = {
  paragraph: "Paragraph",
  heading: "Heading",
  list: "List",
  table: "Table",
  formula: "Formula",
  figure: "Figure",
  caption: "Caption",
  footnote: "Footnote",
  header: "Header",
  footer: "Footer",
  form_field: "Form field",
  handwriting: "Handwriting",
  code: "Code",
};

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
/** Rounded down, so that a page under a threshold never seems to meet it. */
export const percent = (share) => `${Math.floor(share * 100 + 1e-4)}%`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The API's messages are fragments, and some start with a file's name, whose case must stay.
 * What follows a semicolon is advice, which is left out if it is for a terminal. */
export function sentence(text) {
  const opened = text
    .replace(/; [^;]*(?:[ `]--[a-z]|`curl ).*$/s, "")
    .replace(/^[a-z](?=[a-z]*\s)/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(opened) ? opened : `${opened}.`;
}

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(Math.round(seconds * 1000), 1)} ms`;
  if (seconds < 90) return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 3);
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB"][power]}`;
}
