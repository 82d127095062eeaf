import type { RuntimeChoice } from '../../../config/settings.ts';
import type { Target } from '../../../hops/target.ts';
import type { Reconnector } from '../../../machine/reconnector.ts';
import { ExecServer } from './exec-server.ts';
import type { Provisioner } from './provisioner.ts';
import { InstallError, type Runtime } from './runtime.ts';
import { probeSandbox } from './sandbox-probe.ts';
import { NO_SANDBOX, ShellRuntime } from './shell/runtime.ts';

/** What a thread asks of a target's runtime. */
export interface Need {
  /** Its calls are to be confined, if they can be. */
  readonly sandbox: boolean;
  /** Asks the person whether the shell runtime will do. Absent if nobody can be asked. */
  offerShell?(reason: string): Promise<boolean>;
}

export interface Started {
  readonly runtime: Runtime;
  /** Why Codex's sandbox cannot run there, if it cannot. */
  readonly sandboxProblem: string | undefined;
  /** It was picked because no sandbox was needed, and gives way when one is. */
  readonly provisional: boolean;
}

const SHELL_HINT = 'Or the person starts with --runtime shell, which installs nothing and has no sandbox.';

/** Picks the runtime for a target, and starts it. */
export class Starter {
  constructor(
    private readonly choose: (target: Target) => RuntimeChoice,
    private readonly provisioner: Provisioner,
    private readonly version: string,
  ) {}

  async start(reconnector: Reconnector, need: Need, report: (progress: string) => void): Promise<Started> {
    const choice = this.choose(reconnector.target);
    const shell = async (sandboxProblem: string, provisional = false) => ({
      runtime: await ShellRuntime.start(reconnector),
      sandboxProblem,
      provisional,
    });
    if (choice === 'shell' || (choice === 'auto' && !need.sandbox)) return shell(NO_SANDBOX, choice === 'auto');
    try {
      const problem = choice === 'auto' && (await this.provisioner.foreseeSandboxProblem(reconnector.target, report));
      if (problem) return await shell(problem);
      const folder = await this.provisioner.provide(reconnector.target, report);
      const runtime = await ExecServer.start(reconnector, folder, this.version);
      return { runtime, sandboxProblem: await probeSandbox(runtime), provisional: false };
    } catch (error) {
      if (!(error instanceof InstallError)) throw error;
      if (await need.offerShell?.(error.message)) return shell(NO_SANDBOX);
      throw new InstallError(error.code, `${error.message} ${SHELL_HINT}`, { cause: error });
    }
  }
}
