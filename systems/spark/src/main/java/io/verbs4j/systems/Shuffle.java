package io.verbs4j.systems;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Shuffles blocks of random bytes, and prints how many of them have arrived whole. */
public final class Shuffle {
    private static final int BLOCKS = 2000;
    private static final int BLOCK_BYTES = 20_000;

    private Shuffle() {}

    public static void main(String[] arguments) {
        try (JavaSparkContext spark = new JavaSparkContext()) {
            long whole = spark.parallelize(IntStream.range(0, BLOCKS).boxed().toList(), 8)
                    .mapToPair(index -> new Tuple2<>(index, block(index)))
                    .repartition(8)
                    .filter(pair -> Arrays.equals(pair._2(), block(pair._1())))
                    .keys()
                    .distinct()
                    .count();
            System.out.println(whole + " of " + BLOCKS + " blocks are whole.");
        }
    }

    private static byte[] block(int index) {
        byte[] bytes = new byte[BLOCK_BYTES];
        new Random(index).nextBytes(bytes);
        return bytes;
    }
}
