import io.delta.storage.HDFSLogStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Iterator;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Commits in a folder by a hard link. Spark's own rename first checks and then overwrites, which only its own lock makes safe. */
public class LinkLogStore extends HDFSLogStore {
  public LinkLogStore(Configuration settings) {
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
