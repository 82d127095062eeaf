const { kind } = JSON.parse(process.env.ENVHOP_LAB ?? '{}');

/** The reasons for a skip that CI accepts: what the machine, or an ordinary user, cannot have. */
const EXCUSES = [/kernel/, /^needs Linux$/, ...(kind === 'loopback' ? [/^needs a Docker engine$/, /needs root/] : [])];

/** Ends the run with what failed, what ran and what was skipped, and why. In CI any other skip counts as a failure. */
export default class Summary {
  onTestRunEnd(modules, unhandledErrors) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const results = tests.map((test) => test.result());
    const count = (state) => results.filter((result) => result.state === state).length;
    const reasons = results.flatMap(({ state, note }) => (state === 'skipped' ? [note ?? 'not selected'] : []));
    const isRefused = (reason) => process.env.CI === 'true' && !EXCUSES.some((excuse) => excuse.test(reason));
    for (const reason of new Set(reasons)) {
      const times = reasons.filter((other) => other === reason).length;
      console.log(`Skipped ${times}: ${reason}${isRefused(reason) ? '. CI counts that as failing.' : ''}`);
    }
    const refused = reasons.filter(isRefused).length;
    const broken = modules.flatMap((module) => [module, ...module.children.allSuites()]).filter(hasErrors);
    const failures = [
      ...tests.filter((test) => test.result().state === 'failed').map((test) => describe(test, test.result().errors)),
      ...broken.map((suite) => describe(suite, suite.errors())),
      ...unhandledErrors.map((error) => `outside a test: ${summarize(error)}`),
    ];
    for (const failure of failures) console.log(`Failed: ${failure}`);
    const failed = failures.length + refused;
    console.log(`${count('passed')} passed, ${failed} failed, ${reasons.length - refused} skipped`);
    if (failed > 0) process.exitCode = 1;
  }
}

const hasErrors = (suite) => suite.errors().length > 0;

const describe = (task, [error]) =>
  `${(task.module ?? task).relativeModuleId} ${task.fullName ?? ''}: ${summarize(error)}`;

function summarize({ message, stacks = [] }) {
  const lines = stacks.filter(({ file }) => file.endsWith('.test.js')).map(({ line }) => ` (line ${line})`);
  return `${String(message).replace(/\s+/g, ' ').slice(0, 600)}${lines[0] ?? ''}`;
}
