import { docker } from './docker.ts';
import type { HopKind } from './hop.ts';
import { ssh } from './ssh.ts';

export const HOP_KINDS: readonly HopKind[] = [ssh, docker];
