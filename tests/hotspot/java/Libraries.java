import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.xxhash.XXHashFactory;

/** Round trips through unmodified JNI libraries. It prints a hash of what they made. */
class Libraries {
  public static void main(String[] arguments) throws IOException {
    Random random = new Random(1);
    LZ4Factory lz4 = LZ4Factory.nativeInstance();
    int hash = 0;
    for (int round = 0; round < 200; round++) {
      byte[] data = new byte[1 + random.nextInt(30_000)];
      for (int i = 0; i < data.length; i++) data[i] = (byte) random.nextInt(4);

      byte[] fast = lz4.fastCompressor().compress(data);
      same(data, lz4.safeDecompressor().decompress(fast, data.length));
      if (Zstd.compressBound(data.length) < data.length) throw new AssertionError("the bound");
      byte[] small = Zstd.compress(data);
      same(data, Zstd.decompress(small, data.length));
      same(data, throughStreams(data));
      for (byte[] made : new byte[][] {fast, small}) {
        hash = XXHashFactory.nativeInstance().hash32().hash(made, 0, made.length, hash);
      }
    }
    System.out.println(hash);
  }

  static byte[] throughStreams(byte[] data) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var output = new ZstdOutputStream(packed)) {
      output.write(data);
    }
    try (var input = new ZstdInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
      return input.readAllBytes();
    }
  }

  static void same(byte[] expected, byte[] actual) {
    if (!Arrays.equals(expected, actual)) throw new AssertionError("the data has changed");
  }
}
