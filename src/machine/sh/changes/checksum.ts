import { createHash } from 'node:crypto';

/** Returns what a target's command, as checksum.sh chose it, prints first for this content. Without one it is empty. */
export function sumFor(command: string, content: Buffer): string {
  if (command.startsWith('sha')) return createHash('sha256').update(content).digest('hex');
  return command === 'cksum' ? `${posixCrc(content)} ${content.length}` : '';
}

/** POSIX's CRC runs over the content and then its length, highest bit first. It is not zlib's. */
function posixCrc(content: Buffer): number {
  const table = Int32Array.from({ length: 256 }, (_, byte) => {
    let value = byte << 24;
    for (let bit = 0; bit < 8; bit++) value = value < 0 ? (value << 1) ^ 0x04c11db7 : value << 1;
    return value;
  });
  let crc = 0;
  const add = (byte: number) => {
    crc = (crc << 8) ^ (table[(crc >>> 24) ^ byte] ?? 0);
  };
  content.forEach(add);
  for (let length = content.length; length > 0; length >>>= 8) add(length & 0xff);
  return ~crc >>> 0;
}
