// Added by `memtui gate on`, and removed by `memtui gate off`.
import { execFile } from "node:child_process";
import { readdir, readFile, realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const GATES = join(dirname(fileURLToPath(import.meta.url)), "gates");
// Only these exact words are passed over, since a held write could begin like them.
const REFUSAL = /^\[UNREADABLE: (path must not be hardlinked|symlink path component not allowed|File exceeds \d+ bytes)\]$/;

export default async function handler(event) {
  const { workspaceDir, bootstrapFiles } = event.context ?? {};
  const here = workspaceDir && (await realpath(workspaceDir).catch(() => workspaceDir));
  for (const name of await readdir(GATES).catch(() => [])) {
    try {
      const gate = JSON.parse(await readFile(join(GATES, name), "utf8"));
      if (here && here !== gate.workspace) continue;
      await hold(gate);
      if (here && bootstrapFiles) event.context.bootstrapFiles = await reread(bootstrapFiles, workspaceDir);
    } catch {
      // The turn goes on. `memtui gate status` reports a gate that does not hold.
    }
  }
}

function hold({ command: [program, ...args], seconds }) {
  return new Promise((done) => execFile(program, args, { timeout: seconds * 1000, windowsHide: true }, done));
}

// OpenClaw read the files before the hook ran. Those that it refused or withheld stay so.
async function reread(files, folder) {
  const kept = [];
  for (const file of files) {
    const isOurs = file.path === join(folder, basename(file.path)) && !REFUSAL.test(file.content ?? "");
    const content = isOurs ? await readFile(file.path, "utf8").catch(() => undefined) : file.content;
    if (content === file.content) kept.push(file);
    else if (content !== undefined) kept.push({ ...file, content, missing: false });
  }
  return kept;
}
