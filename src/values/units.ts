// The schema has checked each of these forms before it is read here.

const FACTORS: Record<string, number> = {
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  b: 1,
  kb: 1024,
  mb: 1024 ** 2,
  gb: 1024 ** 3,
  "%": 0.01,
};

/** A duration in milliseconds, a size in bytes, or a share from 0 to 1. */
export function amountOf(written: string | 0): number {
  const text = String(written);
  const unit = text.replace(/^[\d. ]+/, "").toLowerCase();
  return Number((Number.parseFloat(text) * (FACTORS[unit] ?? 1)).toPrecision(12));
}

export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${["B", "kB", "MB", "GB"][power]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))}s`;
  const minutes = Math.floor(ms / 60_000);
  return minutes < 60 ? `${minutes}m ${Math.floor(ms / 1000) % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Rounds down, so that 100% means all. */
export function formatShare(part: number, total: number): string {
  return `${total === 0 ? 0 : Math.floor((1000 * part) / total) / 10}%`;
}

export function formatCount(count: number, noun?: string): string {
  const digits = String(count).replaceAll(/\B(?=(\d{3})+$)/g, ",");
  return noun === undefined ? digits : `${digits} ${noun}${count === 1 ? "" : "s"}`;
}

/** What `$time` gives. Windows allows no colon in a name. */
export function timeInName(iso: string): string {
  return iso.slice(0, 19).replaceAll(":", "-");
}
