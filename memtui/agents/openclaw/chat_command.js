// Added by `memtui integrate openclaw`, and removed by the same with --remove.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const { command, variables, seconds, profile } = JSON.parse(readFileSync(new URL("call.json", import.meta.url), "utf8"));

function answer(sessionKey) {
  const agent = /^agent:([^:]+):/.exec(sessionKey ?? "")?.[1] ?? "main";
  const name = agent === "main" ? profile : `${profile}:${agent}`;
  const [program, ...args] = [...command, "-C", name, "review", "list", "--json"];
  const options = { env: { ...process.env, ...variables }, timeout: seconds * 1000, windowsHide: true };
  return new Promise((done) =>
    execFile(program, args, options, (_, output) => {
      try {
        const waiting = JSON.parse(output).filter(({ state }) => state !== "running");
        const items = waiting.length;
        const serious = waiting.filter(({ severity }) => severity === "error").length;
        const count = items === 1 ? "1 item waits" : `${items || "No"} items wait`;
        done(`${count} for review${serious ? `, ${serious} serious` : ""}. In a terminal, run: memtui ${name}`);
      } catch {
        done(`memtui could not read the memory. In a terminal, run: memtui -C ${name} doctor`);
      }
    }),
  );
}

export default {
  id: "memtui",
  name: "memtui",
  register(api) {
    api.registerCommand({
      name: "memtui",
      description: "Say how many changes to the memory wait for review",
      handler: async ({ sessionKey }) => ({ text: await answer(sessionKey) }),
    });
  },
};
