const { kind } = JSON.parse(process.env.ENVHOP_LAB ?? '{}');

/** The reasons for a skip that CI accepts: what the machine, or an ordinary user, cannot have. */
const EXCUSES = [/kernel/, /^needs Linux$/, ...(kind === 'loopback' ? [/^needs a Docker engine$/, /needs root/] : [])];

/** Ends the run with what ran and what was skipped, and why. In CI any other skip counts as a failure. */
export default class Summary {
  onTestRunEnd(modules, unhandledErrors) {
    const results = modules.flatMap((module) => [...module.children.allTests()].map((test) => test.result()));
    const count = (state) => results.filter((result) => result.state === state).length;
    const reasons = results.flatMap(({ state, note }) => (state === 'skipped' ? [note ?? 'not selected'] : []));
    const isRefused = (reason) => process.env.CI === 'true' && !EXCUSES.some((excuse) => excuse.test(reason));
    for (const reason of new Set(reasons)) {
      const times = reasons.filter((other) => other === reason).length;
      console.log(`Skipped ${times}: ${reason}${isRefused(reason) ? '. CI counts that as failing.' : ''}`);
    }
    const refused = reasons.filter(isRefused).length;
    const broken = modules.flatMap((module) => [module, ...module.children.allSuites()]).filter(hasErrors).length;
    const failed = count('failed') + broken + unhandledErrors.length + refused;
    console.log(`${count('passed')} passed, ${failed} failed, ${reasons.length - refused} skipped`);
    if (failed > 0) process.exitCode = 1;
  }
}

const hasErrors = (suite) => suite.errors().length > 0;
