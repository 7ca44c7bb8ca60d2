// Written by `memtui integrate letta`, which replaces this file when it runs again; `--remove` takes it away.
// Programs are started with lists of arguments. No agent's name or path is ever given to a shell.
import { execFile, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const SETTINGS = {};

// A popup or window has its server's environment, not the chat's.
const PASSED_ON = /^(HOME|PATH|XDG_\w+_HOME|LETTA_(CONFIG_DIR|LOCAL_BACKEND_DIR|TRANSCRIPT_ROOT)|MEMTUI_OFFLINE|NO_COLOR|VISUAL|EDITOR)$/;
const TERMINALS = [
  ["xdg-terminal-exec"],
  ["gnome-terminal", "--"],
  ["konsole", "-e"],
  ["xfce4-terminal", "-x"],
  ["kitty"],
  ["wezterm", "start", "--"],
  ["alacritty", "-e"],
  ["foot"],
  ["xterm", "-e"],
];
// What changes in a git folder when a proposal arrives.
const SIGNS = ["logs/HEAD", "worktrees", "refs/memtui/keep", "refs/heads/letta/reflection", "refs/heads/memtui/run"];
const IS_WINDOWS = process.platform === "win32";
const WATCH_MS = 5000;
const START_MS = 800;

const plain = (text) => String(text).replace(/[\p{Cc}\p{Cf}]/gu, "?");
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const commandFor = (folder) => [...SETTINGS.command, "-C", folder];

/** Without following links: Windows installs its Terminal as an alias that cannot be followed. */
function exists(file) {
  try {
    return Boolean(IS_WINDOWS ? fs.lstatSync(file) : fs.statSync(file));
  } catch {
    return false;
  }
}

function isInstalled(program) {
  const endings = IS_WINDOWS ? (process.env.PATHEXT ?? ".EXE").toLowerCase().split(";") : [""];
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.some((folder) => endings.some((ending) => exists(path.join(folder, program + ending))));
}

/** Whether it started. One that is still there after a moment has: a popup lasts until memtui quits. */
function start([program, ...words]) {
  return new Promise((resolve) => {
    const child = spawn(program, words, { cwd: os.homedir(), detached: true, stdio: "ignore" });
    child.on("error", () => resolve(false));
    child.on("exit", (status) => resolve(status === 0));
    child.unref();
    setTimeout(() => resolve(true), START_MS);
  });
}

async function inTmux(command) {
  const words = command.map((word) => word.replace(/;$/, "\\;")); // tmux ends a command at a final semicolon
  const popup = ["tmux", "display-popup", "-E", "-E", "-w", "96%", "-h", "94%", "--", ...words];
  return (await start(popup)) || start(["tmux", "new-window", "-n", "memtui", "--", ...words]);
}

function inZellij(command) {
  return start(["zellij", "run", "--floating", "--close-on-exit", "--name", "memtui", "--", ...command]);
}

/** Terminal opens only a script. That script is always the same, and finds the command in a file beside it. */
function inMacTerminal(command) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "memtui-"));
  const script = path.join(folder, "memtui.command");
  const launcher = `const [program, ...words] = require("./command.json");
require("node:fs").rmSync(__dirname, { recursive: true });
require("node:child_process").spawnSync(program, words, { stdio: "inherit" });`;
  fs.symlinkSync(process.execPath, path.join(folder, "node"));
  fs.writeFileSync(path.join(folder, "command.json"), JSON.stringify(command));
  fs.writeFileSync(path.join(folder, "launch.cjs"), launcher);
  fs.writeFileSync(script, '#!/bin/sh\nexec "${0%/*}/node" "${0%/*}/launch.cjs"\n', { mode: 0o700 });
  return start(["open", "-a", "Terminal", script]);
}

/** A new window has the chat's environment. Windows Terminal ends a command at any semicolon. */
function inWindowsTerminal(command) {
  return start(["wt.exe", "--window", "new", "new-tab", "--", ...command.map((word) => word.replaceAll(";", "\\;"))]);
}

/** The way to show memtui here, if there is one. */
function findOpener() {
  const env = process.env;
  const isAtTheMachine = !env.SSH_CONNECTION && !env.SSH_TTY;
  if (IS_WINDOWS) return isAtTheMachine && isInstalled("wt") ? inWindowsTerminal : null;
  if (env.TMUX && isInstalled("tmux")) return inTmux;
  if (env.ZELLIJ !== undefined && isInstalled("zellij")) return inZellij;
  if (process.platform === "darwin" && isAtTheMachine) return inMacTerminal;
  const terminal = (env.DISPLAY || env.WAYLAND_DISPLAY) && TERMINALS.find(([program]) => isInstalled(program));
  return terminal ? (command) => start([...terminal, ...command]) : null;
}

function withEnvironment(command) {
  if (IS_WINDOWS) return command;
  const passed = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  return ["/usr/bin/env", ...passed.map(([name, value]) => `${name}=${value}`), ...command];
}

/** The JSON of a memtui command, or null. */
function ask(folder, ...words) {
  const [program, ...first] = commandFor(folder);
  const options = { cwd: os.homedir(), timeout: 30_000, maxBuffer: 1 << 26 };
  return new Promise((resolve) => {
    execFile(program, [...first, ...words, "--json"], options, (error, output) => {
      try {
        resolve(error ? null : JSON.parse(output));
      } catch {
        resolve(null);
      }
    });
  });
}

function reviewSummary(items) {
  const [pending, applied] = ["pending", "applied"].map((state) => items.filter((item) => item.state === state).length);
  const parts = [
    pending && `${count(pending, "proposal")} waiting for review`,
    applied && `${count(applied, "applied change")} not yet reviewed`,
  ];
  return parts.filter(Boolean).join(", ");
}

/** As a person would type it into a shell; on Windows, into PowerShell. */
function asTyped(command) {
  const quoted = (word) => `'${IS_WINDOWS ? word.replace(/['‘’‚‛]/g, "$&$&") : word.replaceAll("'", "'\\''")}'`;
  const isPlain = (word) => (IS_WINDOWS ? /^[\w:./\\-]+$/ : /^[\w@%+=:,./-]+$/).test(word);
  return (IS_WINDOWS ? "& " : "") + command.map((word) => (isPlain(word) ? word : quoted(word))).join(" ");
}

async function summary(agent, folder) {
  const [listing, items] = await Promise.all([ask(folder, "ls"), ask(folder, "review", "list")]);
  const size = listing && `${count(listing.files.length, "file")}, about ${listing.context_tokens} tokens in context`;
  const lines = [
    `${agent.name ?? agent.id}: ${size ?? "memtui could not read this memory"}.`,
    items && `${reviewSummary(items) || "Nothing to review"}.`,
    `To open memtui, run this in ${IS_WINDOWS ? "PowerShell" : "another terminal"}:`,
    asTyped(commandFor(folder)),
  ];
  return lines.filter(Boolean).map(plain).join("\n");
}

async function run(opener, context) {
  const folder = context.memfs?.memoryDir;
  if (!folder) return { type: "output", output: "This agent has no memory folder, so there is nothing to open." };
  if (opener && (await opener(withEnvironment(commandFor(folder))))) {
    return { type: "output", output: "Opened memtui; q returns here." };
  }
  return { type: "output", output: await summary(context.agent, folder) };
}

/** Tells of what is open when a conversation starts, and of each new proposal after that. */
function watchReviews(letta, name) {
  let watched = null;

  async function look() {
    const watch = watched;
    if (!watch || watch.isLooking) return;
    const modified = (sign) => fs.statSync(path.join(watch.folder, ".git", sign), { throwIfNoEntry: false })?.mtimeMs;
    watch.isLooking = true;
    try {
      const signs = SIGNS.map(modified).join();
      if (signs === watch.signs) return;
      const items = (await ask(watch.folder, "review", "list")) ?? [];
      // A run can end without a sign.
      watch.signs = items.some((item) => item.state === "running") ? null : signs;
      const pending = items.filter((item) => item.state === "pending").map((item) => item.id);
      const isNews = !watch.told || pending.some((id) => !watch.told.includes(id));
      watch.told = pending;
      const text = reviewSummary(items);
      if (isNews && text && watch === watched) letta.ui.notify(`memtui: ${text}. Type /${name}.`);
    } catch {
      // A notice is never worth disturbing the chat.
    } finally {
      watch.isLooking = false;
    }
  }

  const unsubscribe = letta.events.on("conversation_open", (_event, context) => {
    const folder = context.memfs?.memoryDir;
    watched = folder ? { folder } : null;
    look();
  });
  const timer = setInterval(look, WATCH_MS);
  timer.unref();
  return () => {
    watched = null;
    clearInterval(timer);
    unsubscribe();
  };
}

export default function activate(letta) {
  if (!letta.capabilities.commands) return;
  const hasChat = letta.capabilities.ui.panels;
  const opener = hasChat ? findOpener() : null;
  const name = opener && SETTINGS.replacesMemory ? "memory" : "memtui";
  const disposers = [
    letta.commands.register({
      id: name,
      description: opener ? "Open this agent's memory in memtui" : "Sum up this agent's memory, and say how to open it",
      order: 11, // or else Enter completes /memory to /memory-repository
      run: (context) => run(opener, context),
    }),
  ];
  if (hasChat && letta.capabilities.events?.lifecycle && letta.ui.notify) disposers.push(watchReviews(letta, name));
  return () => disposers.forEach((dispose) => dispose());
}
