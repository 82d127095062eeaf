const CPUS = new Map([
  [0x3e, 'x64'],
  [0xb7, 'arm64'],
]);

/** Tells from a program's first bytes which Linux it is built for, in npm's words. A script or a Mac's has none. */
export function linuxPlatformOf(start: Buffer): string | undefined {
  const cpu = start.length >= 20 && start.toString('latin1', 0, 4) === '\x7fELF' && CPUS.get(start.readUInt16LE(18));
  // A loader elsewhere, such as Nix's, is in no image.
  const loader = /\0\/lib(?:64)?\/ld-(linux|musl)/.exec(start.toString('latin1'))?.[1];
  return cpu && loader ? `linux-${cpu}${loader === 'musl' ? '-musl' : ''}` : undefined;
}
