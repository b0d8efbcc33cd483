// The state's tables, as the steps that lead to them. A new state takes every step, and a released step never changes.
import { hostname } from "node:os";
import { resolve } from "node:path";
import { hex } from "../base/hash.ts";

/** Gives the SQL that takes the state in this folder to the next format. */
type Migration = (folder: string) => string;

const toFormat1: Migration = () => `
  CREATE TABLE records (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE requests (id INTEGER PRIMARY KEY, host TEXT NOT NULL, rank INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX requests_in_order ON requests (host, rank, id);
  CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE failures (id INTEGER PRIMARY KEY, url TEXT NOT NULL, cause TEXT NOT NULL, json TEXT NOT NULL, stand_in INTEGER);
  CREATE TABLE parts (chain INTEGER, number INTEGER, json TEXT NOT NULL, PRIMARY KEY (chain, number));
  CREATE TABLE log (id INTEGER PRIMARY KEY, count INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TABLE taken (key TEXT PRIMARY KEY, entry INTEGER, json TEXT NOT NULL);
  CREATE TABLE cookies (key TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE drafts (target TEXT, id TEXT, pass TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (target, id));
  CREATE TABLE visited (key TEXT PRIMARY KEY, run TEXT NOT NULL, json TEXT NOT NULL);
  CREATE TABLE remembered (key TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE media (key TEXT PRIMARY KEY, run TEXT NOT NULL, expires INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TABLE paths (path TEXT PRIMARY KEY, owner TEXT NOT NULL, md5 TEXT NOT NULL) WITHOUT ROWID;`;

/** Format 1 had no id of its own: servers know such a state by its machine and its folder. */
const toFormat2: Migration = (folder) => `
  INSERT INTO records
    SELECT 'state', json_object('id', '${hex("sha1", `${hostname()} ${resolve(folder)}`).slice(0, 12)}', 'nextBatch', json((
      SELECT json_group_object(name, next) FROM (
        SELECT value ->> '$.series.name' AS name, max((value ->> '$.series.number') + (value ->> 'items' > 0)) AS next
        FROM (SELECT value FROM json_each(records.json, '$.files') UNION ALL SELECT value FROM json_each(records.json, '$.earlierFiles'))
        WHERE value ->> '$.series.appends' GROUP BY name))))
    FROM records WHERE name = 'run';
  UPDATE records SET json = json_set(json, '$.isFromFormat1', json('true'), '$.attempts', 0, '$.destinations', json('[]'),
    '$.pending', json_object('tables', json('[]'), 'files', json(iif(json ->> 'phase' = 'publishing', json -> 'files', '[]'))),
    '$.files', json(iif(json ->> 'phase' = 'publishing', '[]', json -> 'files'))) WHERE name = 'run';

  ALTER TABLE failures RENAME COLUMN stand_in TO placeholder;
  ALTER TABLE parts RENAME TO chain_pages;
  UPDATE media SET json = json_set(json, '$.isRetryable', json -> 'isPassing', '$.isFinal', NOT json ->> 'isPassing') WHERE expires = 0;
  UPDATE OR REPLACE remembered SET key = substr(key, 2) WHERE key >= '?' AND key < '@';

  ALTER TABLE log ADD COLUMN is_placeholder INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN is_retracted INTEGER NOT NULL DEFAULT 0;
  UPDATE log SET is_placeholder = 1 WHERE json LIKE '%,"isStandIn":true}';
  UPDATE log SET json = substr(log.json, 1, length(log.json) - 1) || ',"once":' || json_object('key', taken.key) || '}'
    FROM taken WHERE taken.entry = log.id;
  CREATE TABLE once_pages (key TEXT, entry INTEGER, variant TEXT, json TEXT NOT NULL, PRIMARY KEY (key, entry));
  CREATE INDEX once_pages_by_entry ON once_pages (entry);
  INSERT INTO once_pages SELECT key, coalesce(entry, 0), NULL, json FROM taken;
  DROP TABLE taken;

  CREATE TABLE outbox (seq INTEGER PRIMARY KEY, destination TEXT NOT NULL, id TEXT NOT NULL, mark TEXT NOT NULL,
    attempt INTEGER NOT NULL, url TEXT NOT NULL, json TEXT NOT NULL, UNIQUE (destination, id, mark));
  INSERT OR IGNORE INTO outbox SELECT NULL, '', id, id, 0, '', json FROM drafts;
  DROP TABLE drafts;

  CREATE TABLE type_outlines (name TEXT PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE chain_outlines (chain INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE known_rows (key TEXT PRIMARY KEY, run TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE suspects (id INTEGER, fingerprint TEXT NOT NULL, type TEXT NOT NULL, name TEXT NOT NULL,
    filled INTEGER NOT NULL, is_redirected INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (id, fingerprint));
  CREATE INDEX suspects_alike ON suspects (fingerprint, id);

  CREATE TABLE delivered_parts (key TEXT, path TEXT, run TEXT NOT NULL, PRIMARY KEY (key, path)) WITHOUT ROWID;
  CREATE TABLE waits (key TEXT, run TEXT, PRIMARY KEY (key, run)) WITHOUT ROWID;
  CREATE TABLE waiting_items (run TEXT NOT NULL, entry INTEGER NOT NULL, is_placeholder INTEGER NOT NULL, json TEXT NOT NULL, visit TEXT);
  CREATE TABLE row_names (key TEXT, variant TEXT, json TEXT NOT NULL, PRIMARY KEY (key, variant));

  CREATE TABLE snapshots (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE snapshot_edits (attempt INTEGER NOT NULL, key TEXT NOT NULL, json TEXT);
  CREATE TABLE published_attempts (attempt INTEGER PRIMARY KEY);
  CREATE TABLE page_links (page TEXT, parent TEXT, run TEXT NOT NULL, PRIMARY KEY (page, parent)) WITHOUT ROWID;
  CREATE TABLE unread_pages (page TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE reusable_pages (key TEXT PRIMARY KEY, edition TEXT NOT NULL, run TEXT NOT NULL, lastmod TEXT, json TEXT NOT NULL);
  CREATE TABLE kept_replies (id INTEGER PRIMARY KEY, has_failed INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE TABLE notifications (id INTEGER PRIMARY KEY, webhook TEXT NOT NULL, json TEXT NOT NULL);`;

/** An item's text stays where it was first written. Those after the last that a key names are the edits of the last run. */
const toFormat3: Migration = () => `
  CREATE TABLE snapshot_items (id INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, key TEXT NOT NULL, json TEXT);
  CREATE INDEX snapshot_removals ON snapshot_items (id) WHERE json IS NULL;
  CREATE TABLE snapshot_keys (key TEXT PRIMARY KEY, item INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TRIGGER item_replaced AFTER UPDATE ON snapshot_keys BEGIN DELETE FROM snapshot_items WHERE id = old.item; END;
  CREATE TRIGGER item_removed AFTER DELETE ON snapshot_keys BEGIN DELETE FROM snapshot_items WHERE id = old.item; END;
  INSERT INTO snapshot_items SELECT NULL, 0, key, json FROM snapshots;
  INSERT INTO snapshot_keys SELECT key, id FROM snapshot_items;
  INSERT INTO snapshot_items SELECT NULL, attempt, key, json FROM snapshot_edits ORDER BY rowid;
  DROP TABLE snapshots;
  DROP TABLE snapshot_edits;
  ALTER TABLE reusable_pages ADD COLUMN validators TEXT;
  ALTER TABLE reusable_pages ADD COLUMN items TEXT;
  ALTER TABLE log ADD COLUMN items_row INTEGER;
  CREATE TABLE overdue_pages (key TEXT PRIMARY KEY, json TEXT NOT NULL);`;

/** A state's format is the number of these that it has been through. */
export const MIGRATIONS: Migration[] = [toFormat1, toFormat2, toFormat3];
