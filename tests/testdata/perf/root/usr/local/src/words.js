const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

function count() {
  const words = new Map();
  for (let i = 0; i < 200000; i++) words.set(`w${i % 500}`, i);
  return words.size;
}

for (let i = 0; i < 3; i++) process.exitCode = fibonacci(31) + count() > 0 ? 0 : 1;
