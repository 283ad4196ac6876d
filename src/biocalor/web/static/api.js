// Talking to the server. A File anywhere in a request's fields is uploaded, once, and replaced by its id.
import { save } from "./dom.js";

export class Problem extends Error {
  constructor(message, field = null, status = 0) {
    super(message);
    Object.assign(this, { field, status });
  }
}

async function send(path, { method, body } = {}) {
  const json = body !== undefined && !(body instanceof FormData);
  let reply;
  try {
    reply = await fetch(`/api/${path}`, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      body: json ? JSON.stringify(body) : body,
      headers: { "biocalor-refused": "here", ...(json && { "content-type": "application/json" }) },
    });
  } catch {
    throw new Problem("biocalor does not answer. Start it again, then try once more; what you typed is still here.");
  }
  const status = Number(reply.headers.get("biocalor-refused") ?? reply.status);
  if (status < 400) return reply;
  const { message, field } = await reply.json().catch(() => ({ message: `The server said ${status}.` }));
  throw new Problem(message, field, status);
}

export async function request(path, options) {
  const reply = await send(path, options);
  return reply.status === 204 ? null : reply.json();
}

export const [about, schemas] = await Promise.all([
  request("about"),
  fetch("/openapi.json").then((reply) => reply.json()),
]);
const FILES_AT_ONCE = 500;
let uploaded = new WeakMap();

export function formOf(files, field) {
  if (files.reduce((sum, file) => sum + file.size + 500, 0) > about.max_upload_bytes) {
    const limit = about.max_upload_bytes / 1e6;
    throw new Problem(`This is larger than the limit of ${limit} MB. Split it into several files.`, field);
  }
  const form = new FormData();
  for (const file of files) form.append("file", file, file.name);
  return form;
}

async function withIds(fields) {
  const body = { ...fields };
  for (const [name, value] of Object.entries(fields)) {
    const files = [value].flat().filter((one) => one instanceof File);
    const fresh = files.filter((file) => !uploaded.has(file));
    while (fresh.length) {
      const batch = fresh.splice(0, FILES_AT_ONCE);
      const held = await request("files", { body: formOf(batch, name) });
      batch.forEach((file, at) => uploaded.set(file, held[at].id));
    }
    if (files.length) body[name] = files.map((file) => uploaded.get(file));
  }
  return body;
}

export async function post(path, fields) {
  try {
    return await request(path, { body: await withIds(fields) });
  } catch (problem) {
    if (problem.status !== 410) throw problem;
    uploaded = new WeakMap(); // the server was restarted, or needed the room
    return request(path, { body: await withIds(fields) });
  }
}

export async function download(path, options) {
  const reply = await send(path, options);
  save(decodeURIComponent(reply.headers.get("content-disposition").split("''")[1]), await reply.blob());
}

export const example = async (name) => new File([await (await send(`examples/${name}`)).blob()], name);
