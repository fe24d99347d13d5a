import io.delta.storage.HDFSLogStore;
import io.delta.storage.S3SingleDriverLogStore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Iterator;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.RemoteFileChangedException;

/** In a folder and on S3, Spark first checks for a commit and then overwrites it. These let it race other writers. */
public class AtomicLogStores {
  /** Commits by a hard link. */
  public static class Folder extends HDFSLogStore {
    public Folder(Configuration settings) {
      super(settings);
    }

    @Override
    public void write(Path path, Iterator<String> actions, Boolean overwrite, Configuration settings) throws IOException {
      if (overwrite) {
        super.write(path, actions, true, settings);
        return;
      }
      var commit = Paths.get(path.toUri().getPath());
      var temporary = Files.write(commit.resolveSibling("." + UUID.randomUUID() + ".tmp"), (Iterable<String>) () -> actions);
      try {
        Files.createLink(commit, temporary);
      } finally {
        Files.delete(temporary);
      }
    }
  }

  /** Commits by a conditional put, which needs Hadoop 3.4.2. */
  public static class S3 extends S3SingleDriverLogStore {
    public S3(Configuration settings) {
      super(settings);
    }

    @Override
    public void write(Path path, Iterator<String> actions, Boolean overwrite, Configuration settings) throws IOException {
      if (overwrite) {
        super.write(path, actions, true, settings);
        return;
      }
      FSDataOutputStreamBuilder<?, ?> file = path.getFileSystem(settings).createFile(path);
      try (var commit = file.must("fs.option.create.conditional.overwrite", true).build()) {
        while (actions.hasNext()) {
          commit.write((actions.next() + "\n").getBytes(StandardCharsets.UTF_8));
        }
      } catch (RemoteFileChangedException | org.apache.hadoop.fs.FileAlreadyExistsException lost) {
        throw new FileAlreadyExistsException(path.toString());
      }
    }
  }
}
