/** Aborts at the first Ctrl-C, so that work can end cleanly. Another one ends the process. */
export function stopOnSignal(announce: () => void): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    if (controller.signal.aborted) {
      // npm passes on the Ctrl-C that the terminal has sent already.
      if (performance.now() - firstAt > 500) process.exit(130);
      return;
    }
    firstAt = performance.now();
    announce();
    controller.abort();
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  return controller.signal;
}
