import { apptainer } from './apptainer.ts';
import { compose } from './compose.ts';
import { devcontainer } from './devcontainer.ts';
import { docker } from './docker.ts';
import type { HopKind } from './hop.ts';
import { k8s } from './k8s.ts';
import { podman } from './podman.ts';
import { slurm } from './slurm.ts';
import { ssh } from './ssh.ts';
import { sudo } from './sudo.ts';

export const HOP_KINDS: readonly HopKind[] = [ssh, docker, podman, sudo, compose, devcontainer, k8s, slurm, apptainer];
