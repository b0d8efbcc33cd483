const [MOST_ROWS, MOST_ITEMS, MOST_BYTES] = [250, 256, 4_000_000];

/** A query for the next rows after the id `?1`: at least one, and no more than fit in memory, however large their `json`. */
export function boundedRead(columns: string, table: string, id: string, where: string, items = "1"): string {
  const next = `(SELECT ${id} AS id, ${items} AS items, octet_length(json) AS bytes FROM ${table}
    WHERE ${id} > ?1 AND ${where} ORDER BY ${id} LIMIT ${MOST_ROWS})`;
  const lastThatFits = `(SELECT max(id) FROM (
      SELECT id, sum(items) OVER earlier - items AS items_before, sum(bytes) OVER earlier - bytes AS bytes_before
      FROM ${next} WINDOW earlier AS (ORDER BY id))
    WHERE items_before < ${MOST_ITEMS} AND bytes_before < ${MOST_BYTES})`;
  // Running sums cost as much as the read itself, and mostly all rows fit.
  return `SELECT ${columns} FROM ${table} WHERE ${id} > ?1 AND ${where} AND ${id} <= (
    SELECT CASE WHEN sum(items) <= ${MOST_ITEMS} AND sum(bytes) <= ${MOST_BYTES} THEN max(id) ELSE ${lastThatFits} END
    FROM ${next}) ORDER BY ${id}`;
}
