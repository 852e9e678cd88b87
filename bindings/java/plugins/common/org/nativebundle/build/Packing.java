package org.nativebundle.build;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/** Builds the nbpack commands for Gradle and Maven, and decides whether they must run again. */
public final class Packing {
  /** The folder that {@link #pack} fills, in the work folder. */
  public static final String BUNDLE = "bundle";

  /** The bundle's SBOM, in the work folder. */
  public static final String SBOM = "sbom.json";

  /** The list of the bundle's {@link PackedInputs}, in the work folder. */
  public static final String PACKED = "packed.txt";

  /** The file that {@link #stamp} writes, in the work folder. */
  public static final String STAMP = "stamp.txt";

  private final Path project;
  private final Path work;
  private final Path built;
  private final Path depfile;
  private final List<String> arguments;
  private final List<Path> bundles;

  /**
   * Holds the settings for packing one bundle.
   *
   * @param project the folder that relative paths are resolved against
   * @param work a folder that nothing else uses
   * @param projectName the bundle's name, unless the arguments or an nbpack.toml give another
   * @param arguments the arguments for nbpack build
   * @param bundles other bundles to merge into the result
   */
  public Packing(
      Path project, Path work, String projectName, List<String> arguments, List<Path> bundles) {
    this.project = project;
    this.work = work;
    this.arguments = arguments;
    this.bundles = bundles;
    String name = projectName.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9._-]", "-");
    built = work.resolve(name + ".nbundle");
    depfile = work.resolve("inputs.d");
  }

  /** Returns whether the arguments and the files that nbpack last read still match the stamp. */
  public boolean isUpToDate() throws IOException {
    Path stamp = work.resolve(STAMP);
    return Files.exists(stamp) && Nbpack.read(stamp).equals(currentStamp());
  }

  /** Writes the stamp, a fingerprint of what {@link #scan} or {@link #pack} has just read. */
  public void stamp() throws IOException {
    Files.write(work.resolve(STAMP), currentStamp().getBytes(StandardCharsets.UTF_8));
  }

  /** Runs nbpack without packing, so that it lists its inputs in the depfile. */
  public void scan(Nbpack nbpack) throws IOException {
    if (builds()) {
      List<String> command = buildCommand();
      command.add(1, "--dry-run");
      nbpack.run(command, false);
    }
  }

  /** Packs the inputs and merges the other bundles, into the folder {@link #BUNDLE}. */
  public void pack(Nbpack nbpack) throws IOException {
    List<String> merge = command("merge", "-o", work.resolve(BUNDLE), "--sbom", work.resolve(SBOM));
    List<Path> read = new ArrayList<>(bundles);
    Folders.delete(work.resolve(BUNDLE));
    if (builds()) {
      nbpack.run(buildCommand(), true);
      merge.add(built.toString());
      read.addAll(pathsInDepfile());
    }
    bundles.forEach(bundle -> merge.add(bundle.toString()));
    nbpack.run(merge, !bundles.isEmpty());
    Cores.addTo(work.resolve(BUNDLE));
    PackedInputs.write(work.resolve(PACKED), Nbpack.read(work.resolve(SBOM)), read);
    Files.deleteIfExists(built);
  }

  /** Lists the platforms in the folder that {@link #pack} filled, or none if it is missing. */
  public static Set<String> platformsOf(Path bundle) throws IOException {
    Path bundles = bundle.resolve("META-INF/nativebundle");
    Set<String> platforms = new TreeSet<>();
    for (Path folder : Folders.walk(bundles, 2)) {
      if (bundles.relativize(folder).getNameCount() == 2) {
        platforms.add(folder.getFileName().toString());
      }
    }
    return platforms;
  }

  /** Returns false if there is nothing to pack, but only other bundles to merge. */
  private boolean builds() {
    return !arguments.isEmpty() || bundles.isEmpty()
        || Files.exists(project.resolve("nbpack.toml"));
  }

  private List<String> buildCommand() {
    List<String> command = command("build", "-o", built, "--depfile", depfile);
    command.addAll(arguments);
    return command;
  }

  /** Returns the files and folders that nbpack read, from its Make-style depfile. */
  private List<Path> pathsInDepfile() throws IOException {
    List<Path> paths = new ArrayList<>();
    for (String line : Nbpack.read(depfile).split("\n")) {
      if (line.startsWith("  ")) {
        String word = line.substring(2).replaceFirst(" \\\\$", "");
        paths.add(Paths.get(word.replaceAll("\\\\([ #])", "$1").replace("$$", "$")));
      }
    }
    return paths;
  }

  private String currentStamp() throws IOException {
    Stamp stamp = new Stamp(project);
    if (builds()) {
      buildCommand().forEach(stamp::add);
      for (Path path : Files.exists(depfile) ? pathsInDepfile() : Arrays.asList(depfile)) {
        stamp.addPath(path);
      }
    }
    for (Path bundle : bundles) {
      stamp.addPath(bundle);
      if (Files.isDirectory(bundle)) {
        for (Path part : Folders.walk(bundle.resolve("META-INF"), Integer.MAX_VALUE)) {
          stamp.addPath(part);
        }
      }
    }
    return stamp.toString();
  }

  private static List<String> command(Object... words) {
    List<String> command = new ArrayList<>();
    Arrays.stream(words).forEach(word -> command.add(word.toString()));
    return command;
  }
}
