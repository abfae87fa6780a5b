// Changes a table's shape. Rows hold their cells as HTML does, so a cell that spans rows stands in the first only.

export const newCell = (text = "", header = false) => ({ text, header, rowspan: 1, colspan: 1 });

const AXES = { row: ["y", "rowspan"], column: ["x", "colspan"] };

/** Each cell with its place. Gaps are filled, so that the table is a rectangle. */
function placed(rows) {
  const places = [];
  rows.forEach((row, y) => {
    let x = 0;
    for (const cell of row) {
      while (at(places, x, y)) x += 1;
      cell.rowspan = Math.min(cell.rowspan, rows.length - y);
      places.push({ cell, x, y });
    }
  });
  return filled(places);
}

function at(places, x, y) {
  return places.find((one) => covers(one, "column", x) && covers(one, "row", y));
}

function covers(place, axis, line) {
  const [start, span] = AXES[axis];
  return place[start] <= line && line < place[start] + place.cell[span];
}

function extent(places, axis) {
  const [start, span] = AXES[axis];
  return Math.max(1, ...places.map((one) => one[start] + one.cell[span]));
}

function filled(places, width = extent(places, "column"), height = extent(places, "row")) {
  for (let y = 0; y < height; y++) {
    const header = places.some((one) => one.y === y) && places.every((one) => one.y !== y || one.cell.header);
    for (let x = 0; x < width; x++) if (!at(places, x, y)) places.push({ cell: newCell("", header), x, y });
  }
  return places;
}

function asRows(places, width, height) {
  const whole = filled(places, width, height).sort((a, b) => a.x - b.x);
  return Array.from({ length: extent(whole, "row") }, (_, y) =>
    whole.filter((one) => one.y === y).map((one) => one.cell),
  );
}

/** Each of these takes the rows and the cell to act on, and returns the new rows. */
export const insert = (axis, after) => (rows, cell) => {
  const [places, [start, span]] = [placed(rows), AXES[axis]];
  const line = places.find((one) => one.cell === cell)[start] + (after ? cell[span] : 0);
  const size = { column: extent(places, "column"), row: extent(places, "row") };
  for (const one of places) {
    if (one[start] >= line) one[start] += 1;
    else if (covers(one, axis, line)) one.cell[span] += 1;
  }
  size[axis] += 1;
  return asRows(places, size.column, size.row);
};

export const remove = (axis) => (rows, cell) => {
  const [places, [start, span]] = [placed(rows), AXES[axis]];
  const line = places.find((one) => one.cell === cell)[start];
  for (const one of places) {
    if (covers(one, axis, line)) one.cell[span] -= 1;
    else if (one[start] > line) one[start] -= 1;
  }
  return asRows(places.filter((one) => one.cell[span]));
};

/** With the next cells that way. Null unless together they make a rectangle. */
export const merge = (axis) => (rows, cell) => {
  const [places, [start, span], [across, breadth]] = [
    placed(rows),
    AXES[axis],
    AXES[axis === "row" ? "column" : "row"],
  ];
  const own = places.find((one) => one.cell === cell);
  const next = places.filter(
    (one) =>
      one[start] === own[start] + cell[span] &&
      one[across] >= own[across] &&
      one[across] + one.cell[breadth] <= own[across] + cell[breadth],
  );
  const fits = next.reduce((sum, one) => sum + one.cell[breadth], 0) === cell[breadth];
  if (!fits || next.some((one) => one.cell[span] !== next[0].cell[span])) return null;
  cell[span] += next[0].cell[span];
  cell.text = [own, ...next]
    .map((one) => one.cell.text)
    .filter(Boolean)
    .join(" ");
  return asRows(places.filter((one) => !next.includes(one)));
};

export function split(rows, cell) {
  const places = placed(rows);
  const [width, height] = [extent(places, "column"), extent(places, "row")];
  cell.rowspan = cell.colspan = 1;
  return asRows(places, width, height);
}
