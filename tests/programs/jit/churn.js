// Compiles one function after another and lets each be collected, so that addresses are reused.
/* global gc */
for (let round = 0; round < 30; round++) {
  const spin = new Function(`return function spin${round}x(count) {
    let sum = ${round};
    for (let i = 0; i < count; i++) sum ^= i * 3;
    return sum;
  }`)();
  for (let i = 0; i < 150; i++) globalThis.sum = spin(100000);
  gc();
}
