// A PostgreSQL server as a destination. A run is published in one transaction.
import type * as Pg from "pg";
import { lazy } from "../base/lazy.ts";
import { codeOf, messageOf } from "../base/problem.ts";
import { PostgresqlTable } from "./postgresql-table.ts";
import type { DatabaseKind } from "./table.ts";

const pg = lazy<typeof Pg>("pg");
const CONNECT_MS = 10_000;
const LONGEST_NAME = 63;
const SYSTEM_COLUMNS = new Set(["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"]);
/** The connection, a deadlock, too many clients, and a server that is starting or stopping. */
const TRANSIENT = /^(08|40|53300|57P|ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN)/;
/** A date with no zone is taken as UTC, and a rule of the table's is held against each batch, not the whole. */
const BEGIN = "BEGIN; SET LOCAL TIME ZONE 'UTC'; SET LOCAL synchronous_commit = on; SET CONSTRAINTS ALL IMMEDIATE";

/** TLS settings mean what they mean to psql. */
async function connect(target: string, sslMode?: string): Promise<Pg.Client> {
  const [address, query] = target.split(/\?(.*)/s);
  const settings = new URLSearchParams(query);
  for (const name of ["sslmode", "sslrootcert", "sslcert", "sslkey"]) {
    const value = settings.get(name) ?? process.env[`PG${name.toUpperCase()}`];
    if (value) settings.set(name, value);
  }
  const mode = sslMode ?? settings.get("sslmode") ?? "prefer";
  settings.set("sslmode", mode);
  settings.set("uselibpqcompat", "true");
  const client = new (pg().Client)({
    connectionString: `${address}?${settings.toString()}`,
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    fallback_application_name: "runcrawl",
  });
  // The query that meets a lost connection reports it.
  client.on("error", () => undefined);
  try {
    await client.connect();
    return client;
  } catch (error) {
    if (/^(prefer|allow)$/.test(mode) && messageOf(error).includes("does not support SSL"))
      return connect(target, "disable");
    throw error;
  }
}

export const postgresql: DatabaseKind = {
  schemes: ["postgres", "postgresql"],
  takesKey: true,
  isRetryable: (error) =>
    TRANSIENT.test(codeOf(error) ?? "") || /Connection terminated|not queryable|timeout expired/.test(messageOf(error)),
  refusals: () => (item) => {
    for (const name in item)
      if (
        name === "" ||
        name.includes("\0") ||
        SYSTEM_COLUMNS.has(name) ||
        (3 * name.length > LONGEST_NAME && Buffer.byteLength(name) > LONGEST_NAME)
      )
        return `PostgreSQL cannot name a column "${name}"`;
    return undefined;
  },
  async open(settings, writer) {
    let client: Pg.Client | undefined;
    const close = async (): Promise<void> => {
      const last = client;
      client = undefined;
      await last?.end();
    };
    const inTransaction = async <T>(
      end: "COMMIT" | "ROLLBACK",
      work: (table: PostgresqlTable) => Promise<T>,
    ): Promise<T> => {
      const connection = (client ??= await connect(settings.target));
      try {
        await connection.query(BEGIN);
        const table = new PostgresqlTable(connection, settings, writer);
        await table.lock();
        const result = await work(table);
        await connection.query(end);
        return result;
      } catch (error) {
        await close();
        throw error;
      }
    };
    const hasRules = await inTransaction("ROLLBACK", (table) => table.check());
    return {
      close,
      dryRun: hasRules ? (change) => inTransaction("ROLLBACK", (table) => table.apply([change])) : undefined,
      apply: (changes) => inTransaction("COMMIT", (table) => table.apply(changes())),
    };
  },
};
