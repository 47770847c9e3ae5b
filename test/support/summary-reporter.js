/** Ends the output with the tests that were skipped, and a line of totals. */
export default class SummaryReporter {
  onInit(vitest) {
    this.vitest = vitest;
  }

  onFinished(_files, unhandledErrors) {
    const modules = this.vitest.state.getTestModules();
    const tests = (state) => modules.flatMap((module) => [...module.children.allTests(state)]);
    // A file that does not load, or a hook that throws, fails without failing any test.
    const broken = modules
      .flatMap((module) => [module, ...module.children.allSuites()])
      .filter((suite) => suite.errors().length > 0);
    const failed = tests('failed').length + broken.length + unhandledErrors.length;
    const skipped = tests('skipped');

    if (skipped.length > 0 && !this.vitest.config.testNamePattern) {
      const names = skipped.map((test) => {
        const group = test.parent.type === 'suite' ? test.parent : test;
        return `  ${test.module.task.name}: ${group.fullName}`;
      });
      console.log(['Skipped:', ...new Set(names), ''].join('\n'));
    }
    const totals = [`${tests('passed').length} passed`, `${failed} failed`];
    if (skipped.length > 0) totals.push(`${skipped.length} skipped`);
    console.log(totals.join(', '));
  }
}
