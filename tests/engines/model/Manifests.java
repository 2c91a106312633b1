import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.ContentFileUtil;

/** What the manifests of a table's current snapshot say. */
final class Manifests {
  private Manifests() {}

  static List<ContentFile<?>> liveFiles(Table table) throws IOException {
    List<ContentFile<?>> files = new ArrayList<>();
    if (table.currentSnapshot() == null) return files;
    for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
      try (ManifestReader<? extends ContentFile<?>> reader = manifest.content() == ManifestContent.DATA
               ? ManifestFiles.read(manifest, table.io(), table.specs())
               : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
        reader.forEach(files::add);
      }
    }
    return files;
  }

  /** By their names in a snapshot's summary. */
  static Map<String, Long> totals(List<ContentFile<?>> files) {
    Map<String, Long> totals = new TreeMap<>();
    for (String name : "data-files delete-files files-size records position-deletes equality-deletes".split(" "))
      totals.put("total-" + name, 0L);
    for (ContentFile<?> file : files) {
      String rows = file.content() == FileContent.POSITION_DELETES ? "position-deletes" : "equality-deletes";
      long bytes = file instanceof DeleteFile deletes && ContentFileUtil.isDV(deletes) ? deletes.contentSizeInBytes()
                                                                                       : file.fileSizeInBytes();
      boolean isData = file.content() == FileContent.DATA;
      totals.merge(isData ? "total-data-files" : "total-delete-files", 1L, Long::sum);
      totals.merge(isData ? "total-records" : "total-" + rows, file.recordCount(), Long::sum);
      totals.merge("total-files-size", bytes, Long::sum);
    }
    return totals;
  }

  /** Those partition values that some engine stumbles over, as text. */
  static Set<String> oddPartitionValues(List<ContentFile<?>> files) {
    Set<String> found = new TreeSet<>();
    for (ContentFile<?> file : files) {
      for (int at = 0; at < file.partition().size(); at++) {
        Object value = file.partition().get(at, Object.class);
        if (value == null || value instanceof Number number && !Double.isFinite(number.doubleValue()))
          found.add(String.valueOf(value));
      }
    }
    return found;
  }
}
