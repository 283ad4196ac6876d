// Fields whose value is a file, or a table that is typed in.
import { about, formOf, Problem } from "./api.js";
import { button, el, fill, newId, tabs } from "./dom.js";
import { field } from "./fields.js";
import { counted } from "./words.js";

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
    const remove = button("Remove", () => take([]), { className: "quiet", ariaLabel: `Remove ${names}` });
    fill(summary, chosen.length > 0 && [el("strong", names), remove]);
  }

  // A copy, since the browser refuses to read a chosen file again once Excel has saved over it.
  const copied = async (file) => new File([await file.arrayBuffer()], file.name);

  async function take(list) {
    try {
      if (list.length > 1 && !multiple) throw new Problem("Give one file here.");
      for (const file of list) formOf([file]);
      write(await Promise.all(list.map(copied)));
      node.dispatchEvent(new Event("input", { bubbles: true }));
      node.dispatchEvent(new Event("chosen", { bubbles: true }));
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
  const limit = `Up\u00a0to\u00a0${about.max_upload_bytes / 1e6}\u00a0MB.`;
  const node = field(el("div", el("span.label", label), zone), name, control, {
    read,
    write,
    hint: [hint, limit].join(" "),
  });
  return Object.assign(node, {
    files: () => chosen,
    isNamedIn: (text) => chosen.some((file) => text.includes(file.name)),
  });
}

/** A small sheet with the columns {header: caption}. Its value is the rows that hold anything. */
export function grid(name, label, columns, { rows = 3, required, hint } = {}) {
  const headers = Object.keys(columns);
  const body = el("tbody");
  const inputs = (line) => [...line.querySelectorAll("input")];

  function addRow() {
    const at = body.rows.length;
    const cell = (header, across) => {
      const ariaLabel = `${columns[header]}, row ${at + 1}`;
      return el(
        "td",
        el("input", { type: "text", ariaLabel, autocomplete: "off", onpaste: (event) => spread(event, at, across) }),
      );
    };
    body.append(el("tr", headers.map(cell)));
  }

  function put(lines, down = 0, across = 0) {
    lines.forEach((cells, at) => {
      while (body.rows.length <= down + at) addRow();
      inputs(body.rows[down + at])
        .slice(across, across + cells.length)
        .forEach((input, place) => (input.value = cells[place] ?? ""));
    });
  }

  function spread(event, down, across) {
    const lines = event.clipboardData
      .getData("text/plain")
      .replace(/[\r\n]+$/, "")
      .split(/\r?\n/)
      .map((line) => line.split("\t"));
    if (lines.length === 1 && lines[0].length === 1) return;
    event.preventDefault();
    if (lines.length > 200 || lines.some((cells) => across + cells.length > headers.length)) {
      return node.complain("Those cells do not fit here. Paste them, with their headers, under “From a file”.");
    }
    put(lines, down, across);
    node.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function write(value = []) {
    body.replaceChildren();
    put([...value, ...Array(Math.max(rows - value.length, 0)).fill([])]);
  }

  function read() {
    const lines = [...body.rows]
      .map((line) => inputs(line).map((input) => input.value.trim()))
      .filter((cells) => cells.some(Boolean));
    if (!lines.length && required) throw new Problem(required, name);
    const used = headers.map((header, at) => [header, at]).filter(([, at]) => lines.some((cells) => cells[at]));
    return lines.length
      ? lines.map((cells) => Object.fromEntries(used.map(([header, at]) => [header, cells[at] || null])))
      : undefined;
  }

  const head = el(
    "thead",
    el(
      "tr",
      headers.map((header) => el("th", { scope: "col" }, columns[header])),
    ),
  );
  const table = el(
    "table",
    { ariaLabel: label, tabIndex: -1, className: headers[0] === "sample" ? "named" : "" },
    head,
    body,
  );
  const content = el("div", el("div.grid", table), button("Add a row", addRow, { className: "quiet" }));
  const node = field(content, name, table, { read, write, hint });
  write();
  return Object.assign(node, { isNamedIn: (text) => /\bRow \d/.test(text) });
}

/** One table, given either way. */
export const typedOrFile = (label, typed, file) => tabs(label, { "Type in": typed, "From a file": file });
