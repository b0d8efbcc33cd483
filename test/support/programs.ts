// Server programs that tests start on loopback.
import { existsSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { launch, until } from "./command.ts";

/** The program's path. Without it, the test is skipped by name, except in CI. */
export function need(context, name) {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, "bin")) : [];
  const folders = [...versions, ...process.env.PATH.split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, name)).find((candidate) => existsSync(candidate));
  if (!path && process.env.CI) throw new Error(`${name} is not installed`);
  if (!path) context.skip(`${name} is not installed`);
  return path;
}

function accepts(port) {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy()))).on("error", () =>
      resolve(false),
    );
  });
}

export async function startServer(program, args, port, cwd) {
  const server = launch(program, args, { cwd });
  await until(() => accepts(port));
  return {
    ...server,
    async kill() {
      server.child.kill("SIGKILL");
      await server.done;
    },
  };
}
