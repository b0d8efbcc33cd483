// A growing list of integers whose memory can serve again: fresh memory for each page costs more than filling it.

const NONE = new Int32Array(0);
const [MOST_SPARES, LARGEST_SPARE] = [2, 2 * 1024 ** 2];
const spares: Int32Array<ArrayBuffer>[] = [];

export class Integers {
  values: Int32Array<ArrayBuffer>;
  length = 0;

  constructor(expected: number) {
    this.values = spares.pop() ?? new Int32Array(expected);
  }

  /** Gives where the new places begin. They may hold anything. */
  extend(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.values.length) this.grow();
    return start;
  }

  release(): void {
    if (spares.length < MOST_SPARES && this.values.length <= LARGEST_SPARE) spares.push(this.values);
    this.values = NONE;
    this.length = 0;
  }

  private grow(): void {
    const grown = new Int32Array(2 * this.length);
    grown.set(this.values);
    this.values = grown;
  }
}
