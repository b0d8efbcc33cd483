// The command line. Each command's code is loaded only when it is called.
import { existsSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { version } from "../../package.json";
import type { Variables } from "../plan/variables.ts";
import type { SaveCode } from "../base/code-cache.ts";
import { nearest } from "../base/nearest.ts";
import { UsageProblem } from "../base/problem.ts";
import { warmThread } from "../transports/spare-thread.ts";
import { STARTED_MS } from "./heap.ts";
import type { RunFlags } from "./commands/run.ts";
import type { StatusFlags } from "./commands/status.ts";
import type { ValidateFlags } from "./commands/validate.ts";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return Number(text);
}

function variable(text: string, earlier: Variables = {}): Variables {
  const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageProblem("--var takes NAME=value.");
  return { ...earlier, [name]: value };
}

const withVariables = (command: Command): Command =>
  command.option("--var <NAME=value>", "set ${NAME}; may be given many times", variable);

function withFigures(command: Command): Command {
  return withVariables(command)
    .option("--state <dir>", "where the run's state is kept (default: .runcrawl/NAME)")
    .option("--stats <file>", "write the run's figures as JSON")
    .option("--report <file>", "write the run's figures as an HTML page");
}

/** `onExit` gets the exit code of the command that ran. */
export function buildProgram(onExit: (code: number) => void, saveCode: SaveCode): Command {
  const program = new Command("runcrawl")
    .description("Runs a crawl that one YAML file describes.")
    .version(version)
    .exitOverride();
  const add = (usage: string, description: string, examples: string[], isDefault = false): Command =>
    program
      .command(usage, { isDefault })
      .description(description)
      .addHelpText("after", `\nExamples:\n${examples.map((example) => `  runcrawl ${example}`).join("\n")}`);

  const runs = (command: Command, mode: RunFlags["mode"]): Command => {
    const outputs: NonNullable<RunFlags["outputs"]> = [];
    return withFigures(command)
      .option("-o, --output <target>", "append the items to a target, as a last export", (to) =>
        outputs.push({ to, append: true }),
      )
      .option("-O, --overwrite <target>", "the same, but replace the target", (to) =>
        outputs.push({ to, append: false }),
      )
      .option("--threads <n>", "the most threads that read pages (default: the cores, up to 8)", count)
      .option("--accept", "publish although the run falls short of the last good one, and make it the new measure")
      .option("--cache", "keep replies, and use them for a day")
      .option("--offline", "use only kept replies")
      .addOption(
        new Option("--redis <url>", "share the work with each `runcrawl worker` on this server").conflicts([
          "cache",
          "offline",
        ]),
      )
      .option(
        "--tasks <n>",
        "with --redis: the most tasks that this machine takes at a time; 0 only coordinates",
        (text) => (text === "0" ? 0 : count(text)),
      )
      .addOption(new Option("-q, --quiet", "print only what went wrong").conflicts("verbose"))
      .option("-v, --verbose", "print each request")
      .action(async (given: string | string[], flags: RunFlags) => {
        const [paths, all] = [[given].flat(), { ...flags, outputs, mode }];
        if (flags.print) return onExit((await import("./commands/print.ts")).printCrawl(paths, outputs));
        warmThread();
        // A crawl uses the most code. V8 forgets that of its start after a while.
        process.once("exit", saveCode);
        setTimeout(saveCode, STARTED_MS).unref();
        const [{ run }, { isOneFile }] = await Promise.all([import("./commands/run.ts"), import("./crawl-files.ts")]);
        if (mode !== "run" || isOneFile(paths)) onExit(await run(paths[0] ?? "", all));
        else onExit(await (await import("./commands/run-many.ts")).runMany(paths, all));
      });
  };

  runs(
    add(
      "run <paths...>",
      "run a crawl, a folder of them or the pages under a URL, or resume what was cut off (the default command)",
      [
        "shop.yaml",
        "shop.yaml -O items.csv --var CITY=paris",
        "shop.yaml --limit 5 --cache",
        "crawls --jobs 8",
        "https://example.com/docs/ -O docs/",
      ],
      true,
    ),
    "run",
  )
    .option("--print", "for a URL: show the crawl file that it stands for, and fetch nothing")
    .option("--jobs <n>", "with many crawls: how many run at a time (default: 4)", count)
    .option("--limit <n>", "a trial of n items: files stay partial and nothing is remembered", count)
    .addOption(new Option("--fresh", "start over, even if the last run was cut off").conflicts("resume"))
    .option("--resume", "resume although start or pages has changed, or the run has lain long");

  withVariables(
    add("validate [paths...]", "check crawl files, with no request and no write", [
      "validate crawls",
      "validate shop.yaml --format github",
    ]),
  )
    .addOption(
      new Option("--format <format>", "how to print mistakes")
        .choices(["text", "json", "github", "sarif"])
        .default("text"),
    )
    .action(async (paths: string[], flags: ValidateFlags) =>
      onExit((await import("./commands/validate.ts")).validate(paths, flags)),
    );

  withVariables(
    add("try <file> [url]", "show one page's items and links, and why a field is empty", [
      "try shop.yaml",
      "try shop.yaml --page product",
      "try shop.yaml https://shop.example/p/1",
    ]),
  )
    .option("--page <type>", "the page type; with no URL, the first such page is found from the start")
    .addOption(new Option("--screenshot <file>", "save what the browser had, as a PNG").conflicts("last"))
    .option("--last", "read a page that failed in the last run, as it was then")
    .option("--state <dir>", "with --last: where the run's state is kept")
    .action(async (file: string, url: string | undefined, flags: object) =>
      onExit(await (await import("./commands/try.ts")).tryPage(file, url, flags)),
    );

  add("init [url]", "print a crawl file for the page at this address, or one that gives these examples", [
    "init https://shop.example/ > shop.yaml",
    'init https://shop.example/p/1 --example name="Blue mug" --example price=12.5',
    "init --examples examples.yaml",
  ])
    .option(
      "--example <NAME=VALUE>",
      "a value on that page; a name that is given again makes a list",
      (text, earlier?: string[]) => [...(earlier ?? []), text],
    )
    .addOption(new Option("--examples <file>", "a YAML or JSON list of { url, fields }").conflicts("example"))
    .option("--render", "load the pages in Chromium first")
    .action(async (url: string | undefined, flags: object) =>
      onExit(await (await import("./commands/init.ts")).init(url, flags)),
    );

  withVariables(
    add("repair <file>", "find new selectors after a redesign, by the values that the old ones gave", [
      "repair shop.yaml",
      "repair shop.yaml --write",
    ]),
  )
    .option("--write", "apply the changes, keeping comments and layout")
    .option("--state <dir>", "where the run's state is kept")
    .action(async (file: string, flags: object) =>
      onExit(await (await import("./commands/repair.ts")).repairFile(file, flags)),
    );

  withVariables(
    add("test [paths...]", "replay recorded pages offline and compare the items", [
      "test --record shop.yaml",
      "test crawls",
    ]),
  )
    .option("--record", "fetch a small sample, and keep it with its items beside the crawl file")
    .action(async (paths: string[], flags: object) =>
      onExit(await (await import("./commands/test.ts")).test(paths, flags)),
    );

  withFigures(
    add("status [paths...]", "show a crawl's last runs, or a line for each of many crawls", [
      "status shop.yaml",
      "status shop.yaml --report last.html",
      "status crawls --format prometheus",
    ]),
  )
    .addOption(
      new Option("--format <format>", "how to print it").choices(["text", "json", "prometheus"]).default("text"),
    )
    .action(async (paths: string[], flags: StatusFlags) =>
      onExit(await (await import("./commands/status.ts")).status(paths, flags)),
    );

  runs(
    add("retry <file>", "fetch what failed in the last run, and complete its exports", ["retry shop.yaml"]),
    "retry",
  );
  runs(
    add("replay <file>", "run the last run's items through today's pipeline, fetching no page", [
      "replay shop.yaml -O items.csv",
    ]),
    "replay",
  );

  add("worker", "lend this machine to crawls run with the same --redis", ["worker --redis redis://queue.internal:6379"])
    .requiredOption("--redis <url>", "the Redis or Valkey server")
    .option("--tasks <n>", "the most tasks at a time (default: 64)", count)
    .option("--threads <n>", "the most threads that read pages (default: the cores)", count)
    .action(async (flags: { redis: string }) => onExit(await (await import("./commands/worker.ts")).worker(flags)));

  add("demo", "crawl a sample site on this machine, into ./runcrawl-demo", ["demo", "demo --serve"])
    .option("--serve", "only serve the site, until Ctrl-C")
    .option("--port <n>", "the site's port (default: 8790)", count)
    .action(async (flags: object) => onExit(await (await import("./commands/demo.ts")).demo(flags)));

  // A misspelt command would be taken for the default command's file.
  program.hook("preSubcommand", () => {
    const [word = "."] = program.args;
    const meant =
      /^\w+$/.test(word) && !existsSync(word)
        ? nearest(
            word,
            program.commands.map((one) => one.name()),
          )
        : undefined;
    if (meant !== undefined && meant !== word)
      throw new UsageProblem(`There is no command or file "${word}".`, `Did you mean "${meant}"?`);
  });
  return program.addHelpText("after", "\nExamples:\n  runcrawl demo\n  runcrawl shop.yaml\n  runcrawl help run");
}
