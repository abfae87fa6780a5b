// Corrects a reading block by block.

import { fill, h } from "../core/dom.js";
import { newCell } from "../core/grid.js";
import { guard, mayLeave } from "../core/unsaved.js";
import { BLOCK_TYPES } from "../core/words.js";
import { iconButton, select } from "./controls.js";
import { icon } from "./icons.js";
import { failure } from "./notices.js";
import { tableEditor } from "./table-editor.js";

const newBlock = () => ({ source: null, type: "paragraph", text: "", rows: null, box: null });

/** `save` gets the correction as the API takes it. Whatever it throws is shown, and the typing is kept.
 * `latest` fetches the page's reading as it is now. */
export function openEditor(container, reading, facsimile, { save, cancel, latest }) {
  const blocks = reading.blocks.map(({ type, text, rows, box }, source) =>
    structuredClone({ source, type, text, rows, box }),
  );
  if (!blocks.length) blocks.push(newBlock());
  const edits = () => blocks.map((block) => edit(block, reading.blocks[block.source]));
  const untouched = JSON.stringify(edits());
  guard(() => JSON.stringify(edits()) !== untouched);

  const list = h("div.stack");
  const trouble = h("div");
  const submit = h("button.primary", { title: "Ctrl+Enter" }, icon("check"), "Save correction");
  const focus = (position) => list.children[position]?.querySelector("textarea")?.focus();
  const draw = (position) => {
    fill(list, blocks.map(blockEditor));
    facsimile.outline(blocks, focus);
    focus(Math.min(position, blocks.length - 1));
  };

  function blockEditor(block, position) {
    const label = `Block ${position + 1}`;
    const change =
      (apply, next = position) =>
      async (event) => {
        await apply(event);
        draw(next);
      };
    const move = (by) => change(() => blocks.splice(position + by, 0, ...blocks.splice(position, 1)), position + by);
    const onchange = ({ target }) => {
      retype(block, target.value);
      draw(position);
      list.children[position].querySelector("select").focus();
    };
    const tools = h(
      "div.row.tight",
      null,
      select({ "aria-label": `${label}: type`, onchange }, Object.entries(BLOCK_TYPES), block.type),
      h("span.grow"),
      iconButton(
        "frame",
        "Drag out its place on the image",
        change(async () => (block.box = (await facsimile.draw()) ?? block.box)),
      ),
      iconButton("up", "Move up", move(-1), !position),
      iconButton("down", "Move down", move(1), position === blocks.length - 1),
      iconButton(
        "add",
        "Add a block below",
        change(() => blocks.splice(position + 1, 0, newBlock()), position + 1),
      ),
      iconButton(
        "close",
        "Remove",
        change(() => blocks.splice(position, 1, ...(blocks.length > 1 ? [] : [newBlock()]))),
      ),
    );
    const cell = (one, x, y) => textBox(one, `${label}: row ${y + 1}, cell ${x + 1}`);
    const body = block.rows ? tableEditor(block, cell) : textBox(block, `${label}: text`);
    const element = h("div.draft", { role: "group", "aria-label": label }, tools, body);
    element.addEventListener("focusin", () => facsimile.point(position, true));
    return element;
  }

  async function send(overrules) {
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    await save({ blocks: edits(), overrules }).catch(async (error) => {
      const theirs = error.status === 409 && (await latest().catch(() => null));
      fill(trouble, failure(error), theirs && theirChange(reading, theirs, () => send(theirs.id)));
    });
    submit.ariaBusy = null;
  }

  const onsubmit = (event) => {
    event.preventDefault();
    send(null);
  };
  const onkeydown = ({ key, ctrlKey, metaKey, currentTarget }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.requestSubmit();
  };
  const discard = h("button", { type: "button", onclick: () => mayLeave() && cancel() }, "Cancel");
  const advice = reading.blocks.length
    ? "The machine's reading is kept beside yours."
    : "Saved with no text, the page counts as blank.";
  const foot = h(
    "div.stack.editor-foot",
    null,
    trouble,
    h("div.row", null, h("small.muted.grow", null, advice), discard, submit),
  );
  fill(container, h("form.editor", { onsubmit, onkeydown, "aria-label": "Correction" }, list, foot));
  draw(0);
}

function textBox(holder, label) {
  const rows = Math.ceil(holder.text.length / 60) || 1; // For browsers that cannot fit a field to its text.
  const oninput = ({ target }) => (holder.text = target.value);
  return h("textarea", { "aria-label": label, dir: "auto", rows, spellcheck: "false", oninput }, holder.text);
}

function edit({ source, type, text, rows, box }, original) {
  return { source, type, ...(rows ? { rows } : { text }), box: `${box}` === `${original?.box}` ? null : box };
}

/** A table and its text have a row on each line, with tabs between cells. Its cells return if the text is untouched. */
function retype(block, type) {
  if (block.rows) {
    block.text = block.rows.map((row) => row.map((cell) => cell.text).join("\t")).join("\n");
    block.asTable = { text: block.text, rows: block.rows };
  }
  const cells = () => block.text.split("\n").map((line) => line.split("\t").map((text) => newCell(text)));
  if (type !== "table") block.rows = null;
  else block.rows = block.asTable?.text === block.text ? block.asTable.rows : cells();
  block.type = type;
}

/** The blocks that someone else has changed, and a way to save all the same. */
function theirChange(before, theirs, overrule) {
  const has = (reading, block) => reading.blocks.some(({ type, text }) => type === block.type && text === block.text);
  const line = (tag) => (block) => h("p", { dir: "auto" }, h(tag, null, block.text));
  return h(
    "div.card.stack.their-change",
    { role: "group", "aria-label": "Their change" },
    h("b", null, "Changed by ", h("bdi", null, theirs.corrected_by ?? "a lane")),
    before.blocks.filter((block) => !has(theirs, block)).map(line("del")),
    theirs.blocks.filter((block) => !has(before, block)).map(line("ins")),
    h("button", { type: "button", onclick: overrule }, "Save mine where we differ"),
  );
}
