/** Runs a long task only while someone is waiting for it, one step at a time, shared by all who wait. */
export class Stepper {
  finished = false;
  private failure: { error: unknown } | undefined;
  private resume: () => void;
  private step: Promise<void> | undefined;
  private endStep: (() => void) | undefined;

  /** The task awaits `pause` between its steps. */
  constructor(task: () => Promise<void>) {
    this.resume = () =>
      void task()
        .then(
          () => (this.finished = true),
          (error: unknown) => (this.failure = { error }),
        )
        .finally(() => this.endStep?.());
  }

  pause(): Promise<void> {
    return new Promise((resolve) => {
      this.resume = resolve;
      this.endStep?.();
    });
  }

  /** Once the task has failed, every call throws its error. */
  async advance(): Promise<void> {
    if (!this.finished && !this.failure) {
      await (this.step ??= new Promise<void>((resolve) => {
        this.endStep = resolve;
        this.resume();
      }).then(() => (this.step = undefined)));
    }
    if (this.failure) throw this.failure.error;
  }
}
