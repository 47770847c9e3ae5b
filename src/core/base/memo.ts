/** Holds what higher layers derive from its owner, so that each is made once and goes when the owner does. */
export class Memo {
  private readonly values = new Map<object, unknown>();

  /** `key` is the class or function that makes the value. */
  get<T>(key: object, create: () => T): T {
    if (!this.values.has(key)) this.values.set(key, create());
    return this.values.get(key) as T;
  }
}
