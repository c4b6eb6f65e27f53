"""`--junit` with the reports that real test runners write."""

import subprocess
import sys

import pytest

from tests.support.proving import Story
from tests.support.world import REPOSITORY

TOOLS = REPOSITORY / ".tools"
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>{resources}</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>{compiler}</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>{surefire}</version></plugin>
  </plugins></build>
</project>
"""


def with_pytest(story):
    story.put(
        "tests/test_door.py",
        """import pytest
@pytest.mark.parametrize("key", ["a.b", "c/d"])
def test_locks(key): pass
@pytest.mark.skip
def test_bolts(): pass
def test_jams(): assert False
""",
    )
    names = ("tests/test_door.py::test_locks", "test_bolts", "test_door.test_jams")
    return f"{sys.executable} -m pytest -p no:cacheprovider --junitxml out.xml", "out.xml", names


def with_vitest(story):
    story.put(
        "door.test.mjs",
        """describe("door", () => {
  it("locks at 20.00", () => {});
  it.skip("bolts", () => {});
  it("jams", () => expect(1).toBe(2));
});
""",
    )
    line = f"{TOOLS}/node_modules/.bin/vitest run --globals --reporter junit --outputFile out.xml"
    return line, "*.xml", ("door > locks at 20.00", "bolts", "door.test.mjs > door > jams")


def with_maven(story):
    """Offline, from the repository that Debian's packages install."""
    repository = story.root.with_name("maven")
    subprocess.run(["cp", "--recursive", "--symbolic-link", "/usr/share/maven-repo", repository], check=True)

    def latest(plugin):
        versions = (each.name for each in repository.glob(f"org/apache/maven/plugins/maven-{plugin}-plugin/[0-9]*"))
        return max(versions, key=lambda version: [*map(int, version.split("."))])

    story.put("pom.xml", POM.format(**{each: latest(each) for each in ("resources", "compiler", "surefire")}))
    story.put(
        "src/test/java/shop/DoorTest.java",
        """package shop;
import org.junit.*;
public class DoorTest {
  @Test public void locks() {}
  @Ignore @Test public void bolts() {}
  @Test public void jams() { Assert.fail(); }
}
""",
    )
    line = f"mvn --offline --quiet -Dmaven.repo.local={repository} test"
    return line, "target/surefire-reports", ("shop.DoorTest#locks", "DoorTest.bolts", "jams")


@pytest.mark.parametrize("runner", [with_pytest, with_vitest, with_maven])
def test_only_a_test_that_ran_and_passed_counts(repo, runner):
    story = Story(repo)
    line, report, (passing, skipped, failing) = runner(story)

    def run(*tests):
        # The runner's own exit code is hidden, so that the report alone decides.
        flags = (f"--command={line} || true", f"--junit={report}", *(f"--test={each}" for each in tests))
        return story.run("evidence:run", story.name, "--item=1", "--json", *flags).json["runs"][0]

    ran = run(passing, skipped, failing, "opens")
    assert [each["result"] for each in ran["tests"]] == ["passed", "skipped", "failed", "absent"], ran
    assert not ran["passed"]
    assert run(passing)["passed"]
    story.ok("scope:complete", story.name)
