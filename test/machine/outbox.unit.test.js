import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Outbox } from '../../src/machine/sh/pipe/outbox.ts';

test('however often the link breaks, each message reaches the far end once and in order', () => {
  const step = fc.record({ text: fc.stringMatching(/^[a-z]{1,9}$/), crosses: fc.nat(12), breaks: fc.boolean() });
  const property = fc.property(fc.array(step), (steps) => {
    const outbox = new Outbox();
    let [arrived, onTheWay] = ['', ''];
    for (const { text, crosses, breaks } of steps) {
      outbox.add(text);
      onTheWay += text;
      [arrived, onTheWay] = [arrived + onTheWay.slice(0, crosses), onTheWay.slice(crosses)];
      if (breaks) onTheWay = outbox.resume(arrived.length);
      else outbox.confirm(arrived.length);
    }
    expect(arrived + onTheWay).toBe(steps.map(({ text }) => text).join(''));
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test('a message is either delivered whole or taken back whole', () => {
  const property = fc.property(fc.array(fc.stringMatching(/^[a-z]{1,9}$/)), fc.nat(), (messages, seed) => {
    const outbox = new Outbox();
    for (const text of messages) outbox.add(text);
    const all = messages.join('');
    const arrived = seed % (all.length + 1);
    const taken = outbox.takeBack(arrived);
    expect(taken).toEqual(messages.filter((_, index) => messages.slice(0, index).join('').length >= arrived));
    expect(all.slice(0, arrived) + outbox.resume(arrived) + taken.join('')).toBe(all);
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});
