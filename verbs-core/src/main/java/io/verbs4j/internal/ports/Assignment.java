package io.verbs4j.internal.ports;

import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** Solves the assignment problem by the Hungarian method, in cubic time. */
public final class Assignment {
    /** The column of a row that has none. */
    public static final int NONE = -1;

    private final int size;
    private final long[][] costs;
    // These count from 1. Column 0 stands for the row that is being added.
    private final long[] rowPotential;
    private final long[] columnPotential;
    private final int[] rowOfColumn;

    private Assignment(int rows, int columns, IntBinaryOperator weight) {
        size = Math.max(rows, columns);
        costs = new long[size + 1][size + 1];
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++) {
                costs[row + 1][column + 1] = -weight.applyAsInt(row, column);
            }
        }
        rowPotential = new long[size + 1];
        columnPotential = new long[size + 1];
        rowOfColumn = new int[size + 1];
    }

    /**
     * Gives each row at most one column of its own, so that the sum of the weights is greatest. A weight of 0 forbids
     * the combination. Returns each row's column, or {@link #NONE}.
     */
    public static int[] best(int rows, int columns, IntBinaryOperator weight) {
        Assignment problem = new Assignment(rows, columns, weight);
        for (int row = 1; row <= rows; row++) {
            problem.addRow(row);
        }
        int[] columnOfRow = new int[rows];
        Arrays.fill(columnOfRow, NONE);
        for (int column = 1; column <= columns; column++) {
            int row = problem.rowOfColumn[column];
            if (row != 0 && problem.costs[row][column] < 0) {
                columnOfRow[row - 1] = column - 1;
            }
        }
        return columnOfRow;
    }

    /** Finds the cheapest augmenting path from a new row to a free column, and shifts the rows along it. */
    private void addRow(int newRow) {
        long[] distance = new long[size + 1];
        Arrays.fill(distance, Long.MAX_VALUE);
        int[] previous = new int[size + 1];
        boolean[] visited = new boolean[size + 1];
        rowOfColumn[0] = newRow;
        int column = 0;
        while (rowOfColumn[column] != 0) {
            visited[column] = true;
            int row = rowOfColumn[column];
            int nearest = 0;
            for (int other = 1; other <= size; other++) {
                if (!visited[other]) {
                    long reducedCost = costs[row][other] - rowPotential[row] - columnPotential[other];
                    if (reducedCost < distance[other]) {
                        distance[other] = reducedCost;
                        previous[other] = column;
                    }
                    nearest = nearest == 0 || distance[other] < distance[nearest] ? other : nearest;
                }
            }
            long step = distance[nearest];
            for (int other = 0; other <= size; other++) {
                if (visited[other]) {
                    rowPotential[rowOfColumn[other]] += step;
                    columnPotential[other] -= step;
                } else {
                    distance[other] -= step;
                }
            }
            column = nearest;
        }
        for (; column != 0; column = previous[column]) {
            rowOfColumn[column] = rowOfColumn[previous[column]];
        }
    }
}
