// A field whose value is files.
import { formOf, Problem } from "../api.js";
import { button, el, fill, newId } from "../dom.js";
import { changed, field } from "./fields.js";
import { counted } from "../words.js";

const PASTED = "pasted table";

/** A box to drop, choose or paste into. Its value is a File or, with `multiple`, a list of them. */
export function files(name, label, { multiple = false, required, hint, accept, paste = true } = {}) {
  let chosen = [];
  const control = el("input.unseen", { type: "file", id: newId(), multiple, accept, ariaLabel: label });
  const summary = el("div.chosen");
  const onpaste = (event) => {
    event.preventDefault();
    const cells = event.clipboardData.getData("text/plain"); // Excel adds a picture of the cells, so text comes first
    take(cells.trim() ? [new File([cells], PASTED)] : [...event.clipboardData.files]);
  };
  const pasting =
    paste &&
    el("textarea", {
      rows: 1,
      placeholder: "or paste cells from Excel",
      ariaLabel: `${label}: paste cells`,
      onpaste,
      onbeforeinput: (event) => event.preventDefault(),
    });
  const invitation = el(
    "label",
    { htmlFor: control.id },
    `Drop ${multiple ? "files" : "a file"} here, or `,
    el("span.link", "browse"),
  );
  const zone = el("div.drop", control, invitation, pasting, summary);

  function write(value) {
    chosen = [value ?? []].flat();
    const names = chosen.length > 2 ? counted(chosen.length, "file") : chosen.map((file) => file.name).join(", ");
    const remove = button("Remove", () => take([]).then(() => control.focus()), {
      className: "quiet",
      ariaLabel: `Remove ${names}`,
    });
    fill(summary, chosen.length > 0 && [el("strong", names), remove]);
  }

  // A copy, since the browser refuses to read a chosen file again once Excel has saved over it.
  const copied = async (file) => new File([await file.arrayBuffer()], file.name);

  async function take(list) {
    try {
      if (list.length > 1 && !multiple) throw new Problem("Give one file here.");
      for (const file of list) formOf([file]);
      write(await Promise.all(list.map(copied)));
      for (const how of ["input", "chosen"]) changed(node, how);
    } catch (error) {
      node.complain(
        error instanceof Problem ? error.message : "That cannot be read. If it is a folder, drop its files.",
      );
    }
    control.value = "";
  }

  control.onchange = () => control.files.length && take([...control.files]);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  };
  const read = () => {
    if (!chosen.length && required) throw new Problem(required, name);
    return chosen.length ? (multiple ? chosen : chosen[0]) : undefined;
  };
  const access = {
    read,
    write,
    restore: write,
    state: () => chosen,
    summary: () => chosen.map((file) => file.name).join(", "),
  };
  const node = field(el("div", el("span.label", label), zone), name, control, { ...access, label, hint });
  return Object.assign(node, {
    files: () => chosen,
    isNamedIn: (text) => chosen.some((file) => text.includes(file.name)),
  });
}
