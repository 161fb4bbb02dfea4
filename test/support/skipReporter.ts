/** Says what was skipped and why. With REQUIRE_ALL_TESTS set, as in CI, a skip fails the run. */
export default class SkipReporter {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests('skipped')]);
    const explained = skipped.filter((test) => test.result().note);
    for (const test of explained) console.log(`Skipped: ${test.fullName} (${test.result().note})`);
    if (skipped.length > 0 && process.env.REQUIRE_ALL_TESTS) {
      console.error(`${skipped.length} tests were skipped, and REQUIRE_ALL_TESTS allows none.`);
      process.exitCode = 1;
    }
  }
}
