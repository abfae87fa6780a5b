// A page's image, with outlines and highlights over it.

import { corpusUrl, request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { BLOCK_TYPES } from "../core/words.js";
import { iconButton } from "./controls.js";
import { failure, loading } from "./notices.js";

const ZOOMS = [1, 1.5, 2, 3];
const SIDE_PX = 1800;
const ZOOMED_SIDE_PX = 3200;
const LEAST_DRAWN = 0.005; // Of the page. Less than this was a click.

let outlined = true; // A person's choice holds from page to page.

export const imageUrl = (corpus, docId, page, side) =>
  corpusUrl(corpus, ["documents", docId, "pages", page, "image"], { side });

export class Facsimile {
  #zoom = 0;
  #outlines = h("div.outlines", { hidden: !outlined, "aria-hidden": "true" });
  #highlights = h("div.highlights");
  #note = h("div.sheet-note", null, loading("Drawing the page…"));

  constructor(corpus, { doc_id, page, document: name, facts }) {
    this.url = (side) => imageUrl(corpus, doc_id, page, side);
    this.image = h("img", { alt: `Page ${page} of ${name}`, src: this.url(SIDE_PX), draggable: "false" });
    this.image.onload = () => this.#shaped(this.image.naturalWidth, this.image.naturalHeight);
    this.image.onerror = () => this.#explain();
    const shape = { "aspect-ratio": facts ? `${facts.width_pt} / ${facts.height_pt}` : "3 / 4" };
    this.sheet = h("div.sheet", { style: shape }, this.image, this.#outlines, this.#highlights, this.#note);
    this.window = h("div.window", { tabindex: 0, role: "group", "aria-label": "Page image" }, this.sheet);
    const onchange = ({ target }) => {
      outlined = target.checked;
      this.#outlines.hidden = !outlined;
    };
    const tools = h(
      "div.row.tools",
      null,
      h("label.row.grow", null, h("input", { type: "checkbox", checked: outlined, onchange }), "Outline blocks"),
      iconButton("minus", "Zoom out", () => this.#zoomBy(-1)),
      iconButton("add", "Zoom in", () => this.#zoomBy(1)),
    );
    this.element = h("section.facsimile", null, tools, this.window);
  }

  /** A block that has no box yet is skipped. */
  outline(blocks, onPick) {
    const outline = ({ type, box }, position) =>
      h(
        "div.outline",
        { hidden: !box, "data-type": type, style: placed(box ?? [0, 0, 0, 0]), onclick: () => onPick(position) },
        h("span", null, BLOCK_TYPES[type]),
      );
    fill(this.#outlines, blocks.map(outline));
  }

  highlight(boxes) {
    fill(
      this.#highlights,
      boxes.map((box) => h("mark", { style: placed(box) })),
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
    return drawn && Math.min(drawn[2] - drawn[0], drawn[3] - drawn[1]) > LEAST_DRAWN ? drawn : null;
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
    if (this.#zoom) this.image.src = this.url(ZOOMED_SIDE_PX);
    this.#reveal(this.#highlights.firstChild);
  }

  #shaped(width, height) {
    this.sheet.style.aspectRatio = `${width} / ${height}`;
    this.sheet.classList.remove("missing");
    fill(this.#note);
  }

  /** An image's error has no message, so the same address is asked for one. */
  #explain() {
    const retry = () => this.image.setAttribute("src", this.image.src);
    const show = (error) => fill(this.#note, failure(error, retry));
    this.sheet.classList.add("missing");
    request(this.image.src).then(() => show(new Error("The image did not arrive")), show);
  }
}

function placed([left, top, right, bottom]) {
  const share = (value) => `${100 * value}%`;
  return { left: share(left), top: share(top), width: share(right - left), height: share(bottom - top) };
}
