// Moves a file between a target and its shadow, under the person's rules for paths.
import { EnvhopError } from '../../../base/error.ts';
import type { Target } from '../../../hops/target.ts';
import { wrongKind } from '../../../machine/files.ts';
import type { ToolService } from '../../../mcp/service.ts';
import type { Ask } from '../../../threads/agent.ts';
import type { Thread } from '../../../threads/thread.ts';
import { type Context, MAX_FILE_BYTES, pathIn } from '../../../tools/tool.ts';
import type { Site } from '../path-rules.ts';
import { denial, type Rules } from '../rules.ts';
import { siteOf } from '../sites.ts';
import { type Fetched, Shadows } from './shadows.ts';
import { visit } from './visit.ts';

export interface FileRequest {
  readonly thread: Thread;
  readonly path: string;
  readonly purpose: 'read' | 'edit';
  readonly notes: string[];
  readonly ask: Ask | undefined;
}

export class Files {
  readonly shadows = new Shadows();

  constructor(
    private readonly service: ToolService,
    private readonly rulesFor: (thread: Thread, target: Target) => Rules,
  ) {}

  /** Brings the file's shadow up to date. One that is to be edited need not exist. Release it afterwards. */
  fetch({ thread, path: given, purpose, notes, ask }: FileRequest): Promise<{ site: Site; file: Fetched }> {
    const { target } = thread.place;
    const detail = purpose === 'read' ? given : undefined;
    return visit(this.service, { thread, target, effect: 'read', detail, notes, ask }, async (context) => {
      const [site, rules] = [siteOf(thread, target, context.home), this.rulesFor(thread, target)];
      const refuseDenied = (path: string) => {
        const ruled = rules.judgePaths(purpose, [path], site);
        if (ruled?.verdict === 'deny') throw new EnvhopError('refused', denial(ruled.rule));
      };
      const path = pathIn(context, given);
      refuseDenied(path);
      const entry = await context.machine.inspect(path, MAX_FILE_BYTES);
      refuseDenied(entry.realPath);
      if (!entry.content && (purpose === 'read' || entry.kind !== 'missing')) throw wrongKind(path, entry.kind);
      return { site, file: this.shadows.update(thread, target, entry, purpose) };
    });
  }

  async requireUnchanged(file: Fetched, notes: string[]): Promise<void> {
    const { thread, target } = file.shadow;
    const look = (context: Context) => this.shadows.requireUnchanged(file, context);
    await visit(this.service, { thread, target, effect: 'read', notes }, look);
  }

  async send(file: Fetched, notes: string[]): Promise<void> {
    const { thread, target, path } = file.shadow;
    const errand = { thread, target, effect: 'edit', detail: path, notes } as const;
    await visit(this.service, errand, (context) => this.shadows.send(file, context)).catch((error: unknown) => {
      this.shadows.discard(file);
      throw error;
    });
  }
}
