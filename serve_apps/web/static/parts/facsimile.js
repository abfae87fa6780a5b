// A page's image, with outlines and highlights over it.

import { corpusUrl, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { BLOCK_TYPES } from "../core/words.js";
import { iconButton } from "./controls.js";
import { failure, loading } from "./notices.js";
import { passwordForm, passwords } from "./passwords.js";

const ZOOMS = [1, 1.5, 2, 3];
const SIDE_PX = 1800;
const ZOOMED_SIDE_PX = 3200;
const LEAST_DRAWN = 0.005; // Of the page. Less than this was a click.

let outlined = true; // A person's choice holds from page to page.

export const imageUrl = (corpus, docId, page, side) =>
  corpusUrl(corpus, ["documents", docId, "pages", page, "image"], { side });

export class Facsimile {
  isShown = false;
  #zoom = 0;
  #turn = null; // Degrees clockwise.
  #size; // Width and height, before it is turned.
  #docId;
  #blocks = [[], null];
  #boxes = [];
  #outlines = h("div.outlines", { hidden: !outlined, "aria-hidden": "true" });
  #highlights = h("div.highlights");
  #note = h("div.sheet-note", null, loading("Drawing the page…"));

  constructor(corpus, { doc_id, page, document: name, facts }, onShown) {
    this.#docId = doc_id;
    this.#size = facts ? [facts.width_pt, facts.height_pt] : [3, 4];
    this.url = (side) => imageUrl(corpus, doc_id, page, side);
    this.image = h("img", { alt: `Page ${page} of ${name}`, src: this.url(SIDE_PX), draggable: "false" });
    this.image.onload = () => {
      [this.#size, this.isShown] = [[this.image.naturalWidth, this.image.naturalHeight], true];
      this.sheet.classList.remove("missing");
      fill(this.#note);
      this.#shape();
      onShown();
    };
    this.image.onerror = () => this.#explain();
    this.sheet = h("div.sheet", null, this.image, this.#outlines, this.#highlights, this.#note);
    this.window = h("div.window", { tabindex: 0, role: "group", "aria-label": "Page image" }, this.sheet);
    const onchange = ({ target }) => {
      outlined = target.checked;
      this.#outlines.hidden = !outlined;
    };
    const tools = h(
      "div.row.tools",
      null,
      h("label.row.grow", null, h("input", { type: "checkbox", checked: outlined, onchange }), "Outline blocks"),
      iconButton("turn", "Turn the image", () => this.#turnTo((this.#turn + 90) % 360)),
      iconButton("minus", "Zoom out", () => this.#zoomBy(-1)),
      iconButton("add", "Zoom in", () => this.#zoomBy(1)),
    );
    this.element = h("section.facsimile", null, tools, this.window);
    this.#shape();
  }

  /** Once, so that a person's own turning stands. Chinese and Japanese that run down the page are upright already. */
  setUpright(reading) {
    const runsDown = reading?.rotation === 270 && ["zh", "ja"].includes(reading.language);
    if (reading && this.#turn === null) this.#turnTo(runsDown ? 0 : reading.rotation);
  }

  /** A block that has no box yet is skipped. */
  outline(blocks, onPick) {
    this.#blocks = [blocks, onPick];
    const outline = ({ type, box }, position) =>
      h(
        "div.outline",
        { hidden: !box, "data-type": type, style: this.#placed(box ?? [0, 0, 0, 0]), onclick: () => onPick(position) },
        h("span", null, BLOCK_TYPES[type]),
      );
    fill(this.#outlines, blocks.map(outline));
  }

  highlight(boxes) {
    this.#boxes = boxes;
    fill(
      this.#highlights,
      boxes.map((box) => h("mark", { style: this.#placed(box) })),
    );
    this.#reveal(this.#highlights.firstChild);
  }

  point(position, reveal = false) {
    for (const [n, outline] of [...this.#outlines.children].entries()) {
      outline.classList.toggle("pointed", n === position);
    }
    if (reveal && outlined) this.#reveal(this.#outlines.children[position]);
  }

  /** The box that a person drags out, or null if they only click or press Escape. */
  async draw() {
    const frame = h("div.outline.pointed", { hidden: true });
    const surface = this.sheet.appendChild(h("div.drawing", { tabindex: -1 }, frame));
    const pointAt = ({ clientX, clientY }) => {
      const { left, top, width, height } = surface.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
    };
    surface.focus({ preventScroll: true });
    this.window.scrollIntoView({ block: "nearest" });
    const drawn = await new Promise((resolve) => {
      surface.onblur = () => resolve(null);
      surface.onkeydown = ({ key }) => key === "Escape" && resolve(null);
      surface.onpointerdown = (down) => {
        const [x0, y0] = pointAt(down);
        const boxTo = ([x, y]) => [Math.min(x0, x), Math.min(y0, y), Math.max(x0, x), Math.max(y0, y)];
        surface.setPointerCapture(down.pointerId);
        surface.onpointermove = (move) => {
          frame.hidden = false;
          Object.assign(frame.style, placed(boxTo(pointAt(move))));
        };
        surface.onpointerup = (up) => resolve(boxTo(pointAt(up)));
      };
    });
    surface.remove();
    return drawn && Math.min(drawn[2] - drawn[0], drawn[3] - drawn[1]) > LEAST_DRAWN
      ? turned(drawn, 360 - this.#turn)
      : null;
  }

  #reveal(element) {
    if (!element || element.hidden) return;
    const [part, frame] = [element.getBoundingClientRect(), this.window.getBoundingClientRect()];
    const bottom = Math.min(frame.bottom, innerHeight);
    if (part.top < frame.top || part.bottom > bottom) this.window.scrollTop += part.top - frame.top - frame.height / 4;
    if (part.left < frame.left || part.left > frame.right) this.window.scrollLeft += part.left - frame.left - 16;
  }

  #zoomBy(step) {
    this.#zoom = Math.min(Math.max(this.#zoom + step, 0), ZOOMS.length - 1);
    this.sheet.style.width = `${100 * ZOOMS[this.#zoom]}%`;
    if (this.#zoom && !this.image.src.startsWith("blob:")) this.image.src = this.url(ZOOMED_SIDE_PX);
    this.#reveal(this.#highlights.firstChild);
  }

  #turnTo(degrees) {
    this.#turn = degrees;
    this.#shape();
    this.outline(...this.#blocks);
    this.highlight(this.#boxes);
  }

  #shape() {
    const [width, height] = this.#turn % 180 ? this.#size.toReversed() : this.#size;
    this.sheet.style.aspectRatio = `${width} / ${height}`;
    this.sheet.dataset.turn = this.#turn ?? 0;
  }

  #placed(box) {
    return placed(turned(box, this.#turn));
  }

  /** An image's error has no message, so the same address is asked for one. */
  async #explain() {
    const retry = () => this.image.setAttribute("src", this.url(SIDE_PX));
    this.sheet.classList.add("missing");
    const error = await request(this.url(SIDE_PX)).then(
      () => new Error("The image did not arrive"),
      (refusal) => refusal,
    );
    if (!error.message.startsWith("the file is encrypted")) return fill(this.#note, failure(error, retry));
    const unlock = async (password) => {
      const reply = await request(this.url(), { body: { password, side: ZOOMED_SIDE_PX } });
      this.image.src = URL.createObjectURL(await reply.blob());
      this.image.addEventListener("load", () => URL.revokeObjectURL(this.image.src), { once: true });
    };
    const ask = () =>
      fill(this.#note, h("p", null, "This file is encrypted."), passwordForm(this.#docId, "Show the page", unlock));
    if (passwords.has(this.#docId)) unlock(passwords.get(this.#docId)).catch(ask);
    else ask();
  }
}

function turned(box, degrees) {
  let [left, top, right, bottom] = box;
  for (let done = 0; done < degrees % 360; done += 90) [left, top, right, bottom] = [1 - bottom, left, 1 - top, right];
  return [left, top, right, bottom];
}

function placed([left, top, right, bottom]) {
  const share = (value) => `${100 * value}%`;
  return { left: share(left), top: share(top), width: share(right - left), height: share(bottom - top) };
}
