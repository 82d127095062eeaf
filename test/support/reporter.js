/** Ends the run with what ran and what was skipped, and why. In CI a skip is a failure, unless it is the kernel's. */
export default class Summary {
  onTestRunEnd(modules) {
    const results = modules.flatMap((module) => [...module.children.allTests()].map((test) => test.result()));
    const count = (state) => results.filter((result) => result.state === state).length;
    const reasons = results.flatMap(({ state, note }) => (state === 'skipped' ? [note ?? 'not selected'] : []));
    for (const reason of new Set(reasons)) {
      console.log(`Skipped ${reasons.filter((other) => other === reason).length}: ${reason}`);
    }
    const brokenFiles = modules.filter((module) => module.errors().length > 0).length;
    console.log(`${count('passed')} passed, ${count('failed') + brokenFiles} failed, ${reasons.length} skipped`);
    if (process.env.CI === 'true' && reasons.some((reason) => !reason.includes('kernel'))) process.exitCode = 1;
  }
}
