/** An expected failure, worded for the user. Any other error that reaches the user is a bug of ours. */
export class Problem extends Error {
  override name = "Problem";
  readonly fix: string | undefined;

  constructor(message: string, fix?: string) {
    super(message);
    this.fix = fix;
  }
}

/** A problem with how runcrawl was called, found before any work. */
export class UsageProblem extends Problem {}

/** Ends the run as failed. Unlike other problems, resuming would not help. */
export class FinalProblem extends Problem {}

/** A problem with the machine that a task ran on. It stops the run, resumably, and is never the task's failure. */
export class MachineProblem extends Problem {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return typeof error === "object" && error !== null && "code" in error ? String(error.code) : undefined;
}

const DISK_ERRORS: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EBUSY: "another program has it open",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of its path is a file",
  EEXIST: "a part of its path is a file",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file has reached the largest size allowed",
  EROFS: "the file system is read-only",
  ENAMETOOLONG: "the name is too long",
};

/** Words any error as "Cannot DOING: cause". */
export function cannot(doing: string, error: unknown): Problem {
  if (error instanceof Problem) return error;
  return new Problem(`Cannot ${doing}: ${DISK_ERRORS[codeOf(error) ?? ""] ?? messageOf(error)}.`);
}

/** For `catch`: a missing file is an answer, not an error. */
export function ifMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
  return undefined;
}
