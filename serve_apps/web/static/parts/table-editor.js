// A table's cells as fields, with tools that act on the cell that was last in focus.

import { h } from "../core/dom.js";
import { insert, merge, remove, split } from "../core/grid.js";
import { toast } from "./notices.js";
import { table } from "./reading.js";

const TOOLS = [
  [
    "Row",
    [
      ["Above", "Add a row above", insert("row", false)],
      ["Below", "Add a row below", insert("row", true)],
      ["Remove", "Remove the row", remove("row")],
    ],
  ],
  [
    "Column",
    [
      ["Before", "Add a column before", insert("column", false)],
      ["After", "Add a column after", insert("column", true)],
      ["Remove", "Remove the column", remove("column")],
    ],
  ],
  [
    "Cell",
    [
      ["Merge next", "Merge with the next cell", merge("column")],
      ["Merge down", "Merge with the cell below", merge("row")],
      ["Split", "Split the cell", split],
    ],
  ],
];

/** `field` makes a cell's text field. */
export function tableEditor(block, field) {
  const holder = h("div");
  let current = block.rows.flat().at(-1);

  function draw() {
    const cell = (one, x, y) => {
      const element = field(one, x, y);
      element.onfocus = () => point(one, element);
      element.classList.toggle("current", one === current);
      return element;
    };
    holder.replaceChildren(table(block.rows, cell));
  }

  function point(cell, element) {
    current = cell;
    holder.querySelector(".current")?.classList.remove("current");
    element.classList.add("current");
  }

  function apply(change) {
    const rows = change(block.rows, current);
    if (!rows) return toast("Those cells would not make a rectangle.", "doubt");
    block.rows = rows;
    if (!rows.flat().includes(current)) current = rows.flat().at(-1);
    draw();
    holder.querySelector(".current").focus();
  }

  const button = ([text, label, change]) =>
    h("button.quiet", { type: "button", title: label, "aria-label": label, onclick: () => apply(change) }, text);
  const group = ([name, tools]) => h("span.row.tight", null, h("small.muted", null, name), tools.map(button));
  draw();
  return [holder, h("div.row.table-tools", null, TOOLS.map(group))];
}
