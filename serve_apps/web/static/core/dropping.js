// Takes files and folders that are dropped anywhere on the window.

/** `taker` returns the function that gets the files, or nothing while none are wanted. */
export function acceptDrops(taker) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const show = (dropping) => document.body.classList.toggle("dropping", dropping);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault(); // Or the browser would leave the page to show the file.
    event.dataTransfer.dropEffect = taker() ? "copy" : "none";
    show(Boolean(taker()));
  });
  addEventListener("dragleave", (event) => event.relatedTarget || show(false));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    show(false);
    const take = taker();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) =>
      item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile(),
    );
    take?.((await Promise.all(found)).flat());
  });
}

async function filesIn(folder) {
  const [reader, files] = [folder.createReader(), []];
  const nextEntries = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries = await nextEntries(); entries.length; entries = await nextEntries()) {
    for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
      files.push(
        await (entry.isDirectory ? filesIn(entry) : new Promise((resolve, reject) => entry.file(resolve, reject))),
      );
    }
  }
  return files.flat();
}
