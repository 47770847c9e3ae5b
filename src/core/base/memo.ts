/** Holds what higher layers derive from its owner, so that each is made once and goes when the owner does. */
export class Memo {
  private readonly values = new Map<object, unknown>();
  private readonly disposers: (() => Promise<unknown>)[] = [];

  /** `key` is the class or function that makes the value. */
  get<T>(key: object, create: () => T, dispose?: (value: T) => Promise<unknown>): T {
    if (!this.values.has(key)) {
      const value = create();
      this.values.set(key, value);
      if (dispose) this.disposers.push(() => dispose(value));
    }
    return this.values.get(key) as T;
  }

  async dispose(): Promise<void> {
    await Promise.allSettled(this.disposers.splice(0).map((dispose) => dispose()));
  }
}
